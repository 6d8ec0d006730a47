"""NumPy kernels. Each module has a table `KERNELS` for the family of ops of the same name."""
