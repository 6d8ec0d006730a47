"""Plain `jax.lax` kernels. Each module has a table `KERNELS` for the family of the same name."""
