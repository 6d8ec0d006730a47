"""Hands the tensors of a call to the backend, without copying them."""

import weakref
from typing import Any, NamedTuple

from torch import Tensor
from torch.nn import Parameter

import compute_api as ca
from compute_bridges.torch.layouts import packed
from compute_bridges.torch.mapped_weights import move_if_mapped
from compute_bridges.torch.tensors import to_host

_SMALL_BYTES = 1 << 14  # Copying this much takes less time than setting up DLPack.


class _Loan(NamedTuple):
    owner: weakref.ref[Tensor]
    address: int
    argument: Any
    """None for a small tensor that has come only once."""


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
        self._small = view.nbytes <= _SMALL_BYTES

    def __call__(self, tensor: Tensor) -> Any:
        loans, key = self._loans, id(tensor)
        loan = loans.get(key)
        if loan is not None and loan.address == tensor.data_ptr() and loan.argument is not None:
            return loan.argument
        view = tensor if self._as_it_is else packed(tensor.detach())
        if not self._sharable:
            return to_host(view)
        is_weight = isinstance(tensor, Parameter)
        lasts = is_weight or loan is not None
        argument = None if self._small and not lasts else self._share(view.detach(), is_weight)
        owner = weakref.ref(tensor, lambda _: loans.pop(key, None))
        loans[key] = _Loan(owner, tensor.data_ptr(), argument)
        return to_host(view) if argument is None else argument

    def _share(self, view: Tensor, may_move: bool) -> Any:
        try:
            return self._backend.from_dlpack(view)
        except ca.NotSupportedError:
            if may_move and move_if_mapped(view):
                return self._share(view, may_move=False)
            return to_host(view)  # The backend copies this at each call, if it has to.
