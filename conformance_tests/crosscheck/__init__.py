"""`crosscheck:NAME`: runs programs on a backend, and checks every op against the reference."""

from conformance_tests.crosscheck.backend import CrosscheckBackend

__all__ = ["CrosscheckBackend"]
