"""One module for each family of ops, with a list `RECORDS` that has one record for each op."""
