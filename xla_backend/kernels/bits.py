"""Logic and shifts."""

from jax import lax

KERNELS = {
    "bitwise_and": lax.bitwise_and,
    "bitwise_not": lax.bitwise_not,
    "bitwise_or": lax.bitwise_or,
    "bitwise_xor": lax.bitwise_xor,
    "clz": lax.clz,
    "popcount": lax.population_count,
    "shift_left": lax.shift_left,
    "shift_right_arithmetic": lax.shift_right_arithmetic,
    "shift_right_logical": lax.shift_right_logical,
}
