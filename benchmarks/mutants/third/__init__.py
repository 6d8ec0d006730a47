"""The third batch of mutants."""
