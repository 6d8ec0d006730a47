"""Scopes that shield our work from the application's JAX settings, without changing them."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager

import jax

call_switches = operator.attrgetter("jax_disable_jit", "jax_debug_nans", "jax_debug_infs")
"""Reads, from `jax.config`, the settings that make a compiled call raise."""


@contextmanager
def call_settings() -> Iterator[None]:
    """For running what has been compiled."""
    with jax.disable_jit(False), jax.debug_nans(False), jax.debug_infs(False):
        yield


@contextmanager
def lowering_settings() -> Iterator[None]:
    """For tracing and compiling."""
    with (
        jax.enable_x64(True),
        call_settings(),
        jax.check_tracer_leaks(False),  # A guard may remember arrays until the trace ends.
        jax.default_matmul_precision("highest"),
        jax.numpy_dtype_promotion("standard"),
        jax.numpy_rank_promotion("allow"),
        jax.transfer_guard("allow"),
    ):
        yield


@contextmanager
def transfer_settings() -> Iterator[None]:
    """For making device arrays, even while the application is tracing a function of its own."""
    with jax.enable_x64(True), jax.ensure_compile_time_eval():
        yield
