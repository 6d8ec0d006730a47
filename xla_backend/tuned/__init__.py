"""Kernels that exist only to be quick on a CPU. `tune=off` leaves them out."""
