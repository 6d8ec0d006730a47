"""Which JAX is installed."""

import jax

OLD_JAX: bool = jax.__version_info__ < (0, 12, 2)
"""Whether to guard against the faults found in jax 0.10.2 and known to be gone in 0.12.2."""
