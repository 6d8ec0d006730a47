"""Cases of several ops, for faults that no op shows alone. Each module has a list `CASES`."""
