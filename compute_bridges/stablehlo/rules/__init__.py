"""The translation of each op, by family. Each module has a table `RULES`."""
