"""The sixth batch: 50 mutants, written from the ops' rules and spread evenly over the kinds."""
