"""Fifty mutants, spread evenly over the kinds, and written without a look at other batches."""
