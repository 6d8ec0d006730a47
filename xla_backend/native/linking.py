"""The names that machine code calls: our own routines, and a few things from outside."""

import ctypes
import functools
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

import numpy as np

from compute_api import dtypes, host
from compute_api.dtypes import DType
from xla_backend.native.elf import Image

T = TypeVar("T")

ENTRY = "main"
"""The one function that each piece of code defines."""
MAILBOXES = "compute.mailboxes"
MOST_WORKERS = 1024
QUICKSORT = "compute.quicksort.{}"
"""NumPy's, for `i32` and `i64`. It needs neither an array object nor Python's lock."""

# In NumPy's C interface: the place of `PyDataType_GetArrFuncs`, and of `sort` in what that gives.
_GET_FUNCTIONS, _SORT = 365, 33

_routines: dict[str, Image] = {}
_defining = threading.RLock()


def load(data: bytes) -> Image:
    """Object code whose routines have been defined."""
    return Image(data, ENTRY, address_of)


def define(name: str, object_code: Callable[[], bytes]) -> None:
    """Loads a routine, unless one of that name is there. It is never unloaded."""
    with _defining:
        if name not in _routines:
            _routines[name] = forever(load(object_code()))


def address_of(name: str) -> int | None:
    return _routines[name].address if name in _routines else _outside().get(name)


def routines_for(names: Iterable[str]) -> dict[str, bytes]:
    """The object code of the routines among `names` and of all that they call, those first."""
    found: dict[str, bytes] = {}
    for name in filter(_routines.__contains__, names):
        found |= routines_for(_routines[name].imports) | {name: _routines[name].data}
    return found


def define_all(routines: Mapping[str, bytes]) -> None:
    """Takes what `routines_for` gave, in another process."""
    for name, data in routines.items():
        define(name, functools.partial(bytes, data))


def forever(item: T) -> T:
    """Keeps `item` even while the interpreter exits, when XLA's threads may still be running."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(item))
    return item


@functools.cache
def _outside() -> dict[str, int]:
    boxes = forever(host.aligned_copy(np.zeros((MOST_WORKERS, 16), np.int64)))
    return {
        MAILBOXES: boxes.ctypes.data,
        QUICKSORT.format("i32"): _numpy_sort(dtypes.int32),
        QUICKSORT.format("i64"): _numpy_sort(dtypes.int64),
    }


def _numpy_sort(dtype: DType) -> int:
    table = ctypes.POINTER(ctypes.c_void_p)
    open_capsule = ctypes.PYFUNCTYPE(table, ctypes.py_object, ctypes.c_char_p)
    capsule = np._core._multiarray_umath._ARRAY_API  # type: ignore[attr-defined]
    interface = open_capsule(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, None)
    functions_of = ctypes.PYFUNCTYPE(table, ctypes.py_object)(interface[_GET_FUNCTIONS])
    return int(functions_of(dtype)[_SORT])
