"""Runs JAX's own primitive harnesses through the bridge, and compares with `jax.jit`.

The harnesses are private to JAX and need absl-py, so this stays outside the package.
"""

import argparse
import collections
import importlib
import warnings
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import compute_api as ca
from compute_bridges.jax import jit

# The defaults of JAX's own tests.
_TOLERANCES = {
    "bfloat16": 1e-2,
    "float16": 1e-3,
    "float32": 1e-6,
    "float64": 1e-15,
    "complex64": 1e-6,
    "complex128": 1e-15,
}


def difference(ours: Any, theirs: Any) -> str:
    """What differs between two results, or nothing.

    A float may differ by its dtype's tolerance, times 1 plus the largest magnitude in its array.
    """
    if str(jax.tree.structure(ours)) != str(jax.tree.structure(theirs)):
        return "structure"
    for x, y in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        if (x.dtype, x.shape) != (y.dtype, y.shape):
            return f"{x.dtype}{x.shape}, not {y.dtype}{y.shape}"
        if jnp.issubdtype(x.dtype, jax.dtypes.prng_key):
            x, y = jax.random.key_data(x), jax.random.key_data(y)
        x, y, tolerance = np.asarray(x), np.asarray(y), _TOLERANCES.get(x.dtype.name, 0)
        if jnp.issubdtype(x.dtype, np.inexact):
            x, y = x.astype(np.complex128), y.astype(np.complex128)
            room = tolerance * (1 + np.abs(y[np.isfinite(y)]).max(initial=0))
            wrong = ~np.isclose(x, y, rtol=0, atol=room, equal_nan=True)
        else:
            wrong = x != y
        if wrong.any():
            return f"{wrong.sum()} of {wrong.size} differ: {x[wrong][0]}, not {y[wrong][0]}"
    return ""


def verdicts(harness: Any, backends: Sequence[ca.Backend]) -> list[str] | None:
    """For each backend, what went wrong. None if it does not run on a CPU with no custom call."""
    rng = np.random.RandomState(0)
    try:
        arguments = harness.dyn_args_maker(rng)
        lowered = jax.jit(harness.dyn_fun).lower(*arguments)
        if "custom_call" in lowered.as_text():
            return None
        expected = lowered.compile()(*arguments)
    except Exception:
        return None
    found = []
    for backend in backends:
        try:
            found.append(difference(jit(harness.dyn_fun, backend=backend)(*arguments), expected))
        except Exception as error:
            found.append(f"{type(error).__name__}: {' '.join(str(error).split()):.200}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.jax_harnesses", description=__doc__)
    parser.add_argument("groups", nargs="*", help="default: all")
    parser.add_argument("--backend", action="append", help="default: reference and xla")
    parser.add_argument("--every", type=int, default=1, help="take only each so many")
    options = parser.parse_args()
    backends = [ca.get_backend(x) for x in options.backend or ("reference", "xla")]
    warnings.simplefilter("ignore")
    found = importlib.import_module("jax._src.internal_test_util.test_harnesses").all_harnesses
    chosen = [x for x in found if x.group_name in options.groups or not options.groups]
    agreed: collections.Counter[ca.Backend] = collections.Counter()
    ran = 0
    for harness in chosen[:: options.every]:
        if not harness.filter("cpu") or (faults := verdicts(harness, backends)) is None:
            continue
        ran += 1
        for backend, fault in zip(backends, faults, strict=True):
            agreed[backend] += not fault
            if fault:
                print(f"{backend} {harness.fullname}: {fault}", flush=True)
        if ran % 500 == 0:
            jax.clear_caches()
    print(f"{ran} of {len(chosen[:: options.every])} harnesses run on a CPU without a custom call")
    for backend in backends:
        print(f"{backend}: {agreed[backend]} agree ({agreed[backend] / max(ran, 1):.2%})")


if __name__ == "__main__":
    main()
