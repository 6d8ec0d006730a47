"""The fourth batch of mutants."""
