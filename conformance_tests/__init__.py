"""Cases that any backend can run, and the bounds that its answers are judged by."""
