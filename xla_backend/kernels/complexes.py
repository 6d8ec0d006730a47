"""The parts of complex numbers."""

from jax import lax

KERNELS = {
    "complex": lax.complex,
    "conj": lax.conj,
    "imag": lax.imag,
    "real": lax.real,
}
