"""Runs the suite in worker processes, under pytest, and reports on it."""
