"""`Buffer`: an array on a backend's device."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from compute_api import host
from compute_api.dtypes import DType, HostArray
from compute_api.errors import ComputeError, ExecutionError, ScopeError, ShapeError, WrongArrayError
from compute_api.shapes import Shape

if TYPE_CHECKING:
    from compute_api.backend import Backend


class Buffer:
    """An array that stays on the device. It may still be being computed.

    `np.asarray(buffer)` waits and gives a read-only array; `np.array(buffer)` gives a copy.
    """

    __slots__ = ("_array", "_shared", "backend", "shape")

    def __init__(self, backend: Backend, array: Any, shape: Shape, shared: bool = False) -> None:
        self.backend = backend
        self.shape = shape
        self._array = array  # None once donated.
        self._shared = shared  # Whether anything outside may be looking at the memory.

    @property
    def dtype(self) -> DType:
        """The element type."""
        return self.shape.dtype

    @property
    def donated(self) -> bool:
        """Whether a call has taken this buffer's memory."""
        return self._array is None

    @property
    def native(self) -> Any:
        """The backend's own array, such as a `jax.Array`. Do not write to it."""
        self._shared = True
        return self._live_array()

    def wait(self) -> Buffer:
        """Blocks until the contents are ready, and returns this buffer."""
        try:
            self.backend.wait(self._live_array())
        except ComputeError:
            raise
        except Exception as error:
            raise ExecutionError(f"the {self.backend.name!r} backend failed: {error}") from error
        return self

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> HostArray:
        array = self.backend.to_host(self.wait()._array)
        if not isinstance(array, (np.ndarray, np.generic)):
            raise WrongArrayError(
                f"to_host of the {self.backend.name!r} backend gave a {type(array).__name__}; "
                f"expected a NumPy array of {self.shape}"
            )
        if (array.dtype, array.shape) != self.shape.key:
            raise WrongArrayError(
                f"the {self.backend.name!r} backend gave {array.dtype}{list(array.shape)}; "
                f"expected {self.shape}"
            )
        array = np.asarray(array)
        self._shared |= not copy
        return np.array(host.read_only(array) if array.flags.writeable else array, dtype, copy=copy)

    def __bool__(self) -> bool:
        return bool(self._item("truth"))

    def __int__(self) -> int:
        return int(self._item("value"))

    def __float__(self) -> float:
        return float(self._item("value"))

    def __copy__(self) -> Buffer:
        # It has memory of its own, so that it outlives the donation of this one.
        return Buffer(self.backend, self.backend.copy(self.wait()._array), self.shape)

    def __deepcopy__(self, memo: object) -> Buffer:
        return self.__copy__()

    def __dlpack__(self, **options: Any) -> Any:
        array = self.backend.export_dlpack(self.wait().native)
        try:
            return array.__dlpack__(**options)
        except RuntimeError as error:  # The protocol names one error for what cannot be shared.
            raise BufferError(f"DLPack cannot share this {self.shape} buffer: {error}") from error

    def __dlpack_device__(self) -> Any:
        return self.backend.export_dlpack(self._live_array()).__dlpack_device__()

    def __repr__(self) -> str:
        return f"<{'donated ' * self.donated}Buffer {self.shape} on {self.backend}>"

    def _item(self, what: str) -> Any:
        if self.shape.size != 1:
            raise ShapeError(f"this {self.shape} buffer has no one {what}; expected one element")
        return np.array(self).item()

    def _live_array(self) -> Any:
        if self._array is None:
            raise ScopeError(
                f"this {self.shape} buffer was donated to an earlier call; use that call's result"
            )
        return self._array
