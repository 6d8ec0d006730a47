"""What a backend can run, worked out from its kernel table."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import TYPE_CHECKING

from compute_api.builder import Builder
from compute_api.decomposition import decompose, has_kernel
from compute_api.dtypes import DType
from compute_api.errors import NotSupportedError
from compute_api.kernels import Kernel
from compute_api.registry import Op, Tier
from compute_api.rewriting import Call, Rewriter
from compute_api.shapes import Shape
from compute_api.value import Value

if TYPE_CHECKING:
    from compute_api.backend import Backend


class Support(enum.StrEnum):
    """How a backend runs an op on a dtype. Only `UNSUPPORTED` is false."""

    NATIVE = "native"
    DECOMPOSED = "decomposed"
    UNSUPPORTED = "unsupported"

    def __bool__(self) -> bool:
        return self is not Support.UNSUPPORTED


def support(backend: Backend, op: Op, dtype: DType) -> Support:
    """How `backend` runs a typical use of `op`. Sugar is native if all that it turns into is."""
    if dtype not in op.dtypes or dtype not in backend.dtypes:
        return Support.UNSUPPORTED
    if op.name in ("parameter", "constant"):
        return Support.NATIVE
    if op.tier is Tier.PRIMITIVE:
        kernel = backend.kernels.get(op.name)
        narrowed = kernel.dtypes if isinstance(kernel, Kernel) else None
        runs = kernel is not None and (narrowed is None or dtype in narrowed)
        return Support.NATIVE if runs else Support.UNSUPPORTED

    native: list[bool] = []
    results: list[Value] = []

    def observe(f: Rewriter, call: Call) -> Sequence[Value]:
        if op.tier is Tier.SUGAR or call.op == op.name:
            native.append(has_kernel(backend, call))
        values = f.keep(call)
        if not f.in_region:
            results.extend(values)
        return values

    f: Builder = Rewriter(op.name, observe, in_region=False)
    op.add_sample(f, f.parameter("x", Shape(dtype, (2, 2))))
    try:
        decompose(f.build(*results), backend)
    except NotSupportedError:
        return Support.UNSUPPORTED
    return Support.NATIVE if all(native) else Support.DECOMPOSED
