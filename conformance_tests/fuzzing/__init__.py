"""Runs random programs of many ops on a backend, and shrinks the first that fails."""

from conformance_tests.fuzzing.campaign import Finding, FuzzResult, fuzz

__all__ = ["Finding", "FuzzResult", "fuzz"]
