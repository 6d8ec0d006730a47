"""The first batch of mutants."""
