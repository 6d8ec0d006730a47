"""The second batch of mutants."""
