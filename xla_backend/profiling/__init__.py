"""Leads the times from XLA's profiler back to source lines."""
