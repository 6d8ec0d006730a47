"""Runs PyTorch's own samples of its ops (OpInfo) through the bridge, and compares with eager.

An entry agrees only if every sample that was run does. Unsupported is never a pass.
"""

import argparse
import collections
import itertools
import logging
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils import _pytree as pytree

import compute_api as ca

# Their values are unspecified, or drawn from another generator, so nothing can be compared.
_UNSPECIFIED = re.compile(r"(new_)?empty.*|resize_|resize_as_")
_VERDICTS = (
    "differs",
    "error",
    "unsupported",
    "not captured",
    "rounds apart",
    "not comparable",
    "agrees",
)


def spread_out(samples: Sequence[Any], count: int) -> list[Any]:
    """`count` samples, evenly spaced. The first are mostly scalars, so this ends with the last."""
    return [
        samples[i]
        for i in sorted({len(samples) - 1 - i * len(samples) // count for i in range(count)})
    ]


def outcome(
    function: Callable[..., Any], sample: Any, gradients: bool, in_float64: bool = False
) -> list[Any]:
    """The results of `function`, and with `gradients` those of a fixed random sum of them."""

    def fresh(x: Tensor) -> Tensor:
        y = x.double() if in_float64 and x.is_floating_point() else x
        return y.detach().requires_grad_(x.requires_grad)

    arguments = pytree.tree_map_only(Tensor, fresh, (sample.input, sample.args, sample.kwargs))
    results = pytree.tree_leaves(function(*arguments))
    if gradients and (outputs := _differentiable(results)):
        generator = torch.Generator().manual_seed(0)
        grads = [torch.randn(y.shape, generator=generator).to(y.dtype) for y in outputs]
        inputs = _differentiable(pytree.tree_leaves(arguments))
        results += torch.autograd.grad(outputs, inputs, grads, materialize_grads=True)
    return list(results)


def _differentiable(leaves: Sequence[Any]) -> list[Tensor]:
    return [x for x in leaves if isinstance(x, Tensor) and x.requires_grad]


def judge(entry: Any, sample: Any, backend: ca.Backend, gradients: bool) -> tuple[str, str]:
    """The verdict on one sample, and the reason."""
    op = entry.op
    if "wrapper_set_seed" in getattr(getattr(op, "__code__", None), "co_names", ()):
        op = _without_seeding(op)

    def function(first: Any, rest: Any, keywords: Any) -> Any:
        return op(first, *rest, **keywords)

    state = torch.get_rng_state()
    try:
        expected = outcome(function, sample, gradients)
    except Exception as error:
        return "not comparable", f"eager fails: {error}"
    comparable = torch.equal(state, torch.get_rng_state()) and not _UNSPECIFIED.fullmatch(
        entry.name
    )
    torch._dynamo.reset_code(function.__code__)
    compiled = torch.compile(
        function, backend="compute", fullgraph=True, dynamic=False, options={"backend": backend}
    )
    try:
        actual = outcome(compiled, sample, gradients)
    except ca.NotSupportedError as error:
        return "unsupported", str(error).partition("\n")[2]
    except torch._dynamo.exc.TorchDynamoException as error:
        return "not captured", str(error)
    except Exception as error:
        return "error", repr(error)
    try:
        if not comparable:
            assert [(y.dtype, y.shape) for y in actual] == [(y.dtype, y.shape) for y in expected]
            return "not comparable", "only its dtypes and sizes are defined"
        torch.testing.assert_close(actual, expected, equal_nan=True)
    except (AssertionError, TypeError) as error:
        rounding = comparable and _as_accurate(actual, expected, function, sample, gradients)
        return "rounds apart" if rounding else "differs", str(error)
    return "agrees", ""


def _as_accurate(actual: Any, expected: Any, function: Any, sample: Any, gradients: bool) -> bool:
    """Whether our largest error, against eager in `float64`, is within four times eager's own."""
    try:
        exact = outcome(function, sample, gradients, in_float64=True)
        errors = [
            [
                (y - z).abs().nan_to_num(posinf=torch.inf).max()
                for y, z in zip(ys, exact, strict=True)
            ]
            for ys in (actual, expected)
        ]
    except Exception:
        return False
    alike = all(
        (y.dtype, y.shape) == (z.dtype, z.shape) and torch.equal(y.isnan(), z.isnan())
        for y, z in zip(actual, expected, strict=True)
    )
    return alike and bool(max(errors[0]) <= 4 * max(errors[1]))


def _without_seeding(op: Any) -> Any:
    """OpInfo wraps a random op in code that seeds the generator, which Dynamo cannot trace."""
    scope = op.__globals__ | {"wrapper_set_seed": lambda op, *args, **kwargs: op(*args, **kwargs)}
    return type(op)(op.__code__, scope, op.__name__, op.__defaults__, op.__closure__)


def sweep(options: argparse.Namespace) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """The name of each entry that has samples of the dtype, and the verdict on each of them."""
    from torch.testing._internal.common_methods_invocations import op_db  # It takes seconds.

    backend, dtype = ca.get_backend(options.backend), getattr(torch, options.dtype)
    for entry in op_db[options.start :: options.every]:
        if not re.fullmatch(options.names, entry.full_name):
            continue
        if not entry.supports_dtype(dtype, "cpu") or (
            options.gradients and not entry.supports_autograd
        ):
            continue
        torch.manual_seed(0)
        drawn = entry.sample_inputs_func(entry, "cpu", dtype, options.gradients)
        if samples := list(itertools.islice(drawn, 200)):
            chosen = spread_out(samples, options.samples)
            yield entry.full_name, [judge(entry, x, backend, options.gradients) for x in chosen]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.opinfo", description=__doc__)
    parser.add_argument("names", nargs="?", default=".*", help="a pattern for the entries' names")
    parser.add_argument("--backend", default="reference")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--samples", type=int, default=3, help="of each entry (default: 3)")
    parser.add_argument("--gradients", action="store_true", help="compare gradients too")
    parser.add_argument("--every", type=int, default=1, help="run one entry in this many")
    parser.add_argument("--start", type=int, default=0, help="the first entry to run")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    torch.set_num_threads(1)
    torch._dynamo.config.accumulated_recompile_limit = sys.maxsize  # All share one function.

    entries: collections.Counter[str] = collections.Counter()
    samples: collections.Counter[str] = collections.Counter()
    for name, verdicts in sweep(options):
        verdict, reason = min(verdicts, key=lambda pair: _VERDICTS.index(pair[0]))
        entries[verdict] += 1
        samples.update(verdict for verdict, _ in verdicts)
        if verdict != "agrees":
            print(f"{verdict:<15}{name}: {' '.join(reason.split()):.200}", flush=True)
    for verdict in reversed(_VERDICTS):
        share = entries[verdict] / max(entries.total(), 1)
        print(
            f"{verdict:<15}{entries[verdict]:4} entries ({share:5.1%}), {samples[verdict]} samples"
        )


if __name__ == "__main__":
    main()
