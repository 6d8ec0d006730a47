"""Hands the tensors of a call to the backend, without copying them."""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from torch import Tensor
from torch.nn import Parameter

import compute_api as ca
from compute_bridges.torch.layouts import packed
from compute_bridges.torch.mapped_weights import move_if_mapped
from compute_bridges.torch.tensors import SMALL_BYTES, to_host


class _Loan(NamedTuple):
    owner: weakref.ref[Tensor]
    address: int
    argument: Any


class Lender:
    """Lends the tensors that come for one parameter. All have the same dtype, sizes and strides.

    A loan shares the tensor's memory, so it shows every write, and is good for as long as the
    tensor lives at that address. No copy is ever kept: PyTorch does not record a write to `.data`.
    """

    def __init__(self, backend: ca.Backend, example: Tensor) -> None:
        self._backend = backend
        self._loans: dict[int, _Loan] = {}
        view = packed(example.detach())
        self._as_it_is = view.shape == example.shape and example.is_contiguous()
        self._sharable = view.is_contiguous() and not (example.is_conj() or example.is_neg())
        self._is_weight = isinstance(example, Parameter)
        self._worth_sharing = self._is_weight or view.nbytes > SMALL_BYTES
        self._previous: Callable[[], Tensor | None] = lambda: None

    def __call__(self, tensor: Tensor) -> Any:
        loans, key = self._loans, id(tensor)
        loan = loans.get(key)
        if loan is not None and loan.address == tensor.data_ptr():
            return loan.argument
        view = tensor if self._as_it_is else packed(tensor.detach())
        # A small tensor is shared only once it has come twice running.
        if not (self._sharable and (self._worth_sharing or self._previous() is tensor)):
            self._previous = weakref.ref(tensor)
            return to_host(view)
        argument = self._share(view.detach(), may_move=self._is_weight)
        owner = weakref.ref(tensor, lambda _: loans.pop(key, None))
        loans[key] = _Loan(owner, tensor.data_ptr(), argument)
        return argument

    def _share(self, view: Tensor, may_move: bool) -> Any:
        try:
            # JAX reads a layout from the strides of axes of size 1 too, so those are set anew.
            return self._backend.from_dlpack(view.view(-1).view(view.shape))
        except ca.NotSupportedError:
            if may_move and move_if_mapped(view):
                return self._share(view, may_move=False)
            return to_host(view)  # The backend copies this at each call, if it has to.
