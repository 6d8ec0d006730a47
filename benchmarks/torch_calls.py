"""The cost of one call through `torch.compile`, beside PyTorch's own compiler."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

import compute_api as ca
from benchmarks.harness import Row

CALLS = 200


def repeated(function: Callable[..., Tensor], inputs: Sequence[Tensor], fresh: bool) -> Any:
    def run() -> Any:
        with torch.no_grad():
            for _ in range(CALLS):
                result = function(*([x.clone() for x in inputs] if fresh else inputs))
        return result.numpy()

    return run


def rows(backend: ca.Backend) -> Iterator[Row]:
    torch.manual_seed(0)
    layers = nn.Sequential(nn.Linear(16, 32), nn.ReLU(), nn.Linear(32, 4))
    table = nn.Embedding(100, 16)
    cases: dict[str, tuple[Any, list[Tensor]]] = {
        "x + y": (lambda x, y: x + y, [torch.randn(16), torch.randn(16)]),
        "two dense layers": (layers, [torch.randn(4, 16)]),
        "an embedding": (table, [torch.randint(100, (8,))]),
    }
    for name, (function, inputs) in cases.items():
        compiled = {
            "inductor": torch.compile(function),
            "compute": torch.compile(function, backend="compute", options={"backend": backend}),
        }
        for kind, fresh in (("the same", False), ("new", True)):
            contenders = {key: repeated(run, inputs, fresh) for key, run in compiled.items()}
            yield Row(f"One PyTorch call: {name}, on {kind} tensors", contenders, per_call=CALLS)
