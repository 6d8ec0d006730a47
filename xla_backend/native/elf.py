"""Puts the object code that LLVM makes into executable memory.

LLVM has a loader too, but to import it takes longer than to load a whole cached model. Its code for
a JIT refers to everything by absolute addresses, so one kind of relocation is all that there is.
"""

import ctypes
import mmap
import os
from collections.abc import Callable

import numpy as np

# As in the System V ABI for x86-64.
_SECTION = np.dtype(
    [
        *(("name", "<u4"), ("type", "<u4"), ("flags", "<u8"), ("address", "<u8")),
        *(("offset", "<u8"), ("size", "<u8"), ("link", "<u4"), ("info", "<u4")),
        *(("alignment", "<u8"), ("entry_size", "<u8")),
    ]
)
_SYMBOL = np.dtype(
    [("name", "<u4"), ("info", "<u2"), ("section", "<u2"), ("value", "<u8"), ("size", "<u8")]
)
_RELOCATION = np.dtype([("offset", "<u8"), ("type", "<u4"), ("symbol", "<u4"), ("addend", "<i8")])
_SECTIONS_AT, _SECTION_COUNT_AT = 40, 60
_SYMBOLS, _RELOCATIONS = 2, 4
_IS_LOADED, _ABSOLUTE, _UNDEFINED = 2, 1, 0

_C_LIBRARY = ctypes.CDLL(None, use_errno=True) if os.name == "posix" else None


class Image:
    """The function `entry` of an object file, in memory until this goes.

    `resolve` gives the address of a symbol that the file does not define, or None for one of C's.
    """

    def __init__(self, data: bytes, entry: str, resolve: Callable[[str], int | None]) -> None:
        assert _C_LIBRARY
        self.data = data
        self.imports: list[str] = []
        table = int.from_bytes(data[_SECTIONS_AT : _SECTIONS_AT + 8], "little")
        count = int.from_bytes(data[_SECTION_COUNT_AT : _SECTION_COUNT_AT + 2], "little")
        sections = np.frombuffer(data, _SECTION, count, table)

        def contents(index: int) -> bytes:
            start = int(sections["offset"][index])
            return data[start : start + int(sections["size"][index])]

        image, starts = bytearray(), {}
        for index in np.flatnonzero(sections["flags"] & _IS_LOADED).tolist():
            image += bytes(-len(image) % max(1, int(sections["alignment"][index])))
            starts[index] = len(image)
            image += contents(index)
        self._memory = mmap.mmap(-1, len(image), mmap.MAP_PRIVATE)
        base = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))

        (listed,) = np.flatnonzero(sections["type"] == _SYMBOLS).tolist()
        names, addresses = contents(int(sections["link"][listed])), []
        for offset, _, section, value, _ in np.frombuffer(contents(listed), _SYMBOL).tolist():
            name = names[offset : names.index(0, offset)].decode()
            if section == _UNDEFINED and name:
                self.imports.append(name)
                addresses.append(resolve(name) or _c_function(name))
            else:
                addresses.append(base + starts.get(section, 0) + value)
            if name == entry:
                self.address: int = addresses[-1]

        for index in np.flatnonzero(sections["type"] == _RELOCATIONS).tolist():
            start = starts[int(sections["info"][index])]
            for offset, kind, symbol, addend in np.frombuffer(
                contents(index), _RELOCATION
            ).tolist():
                if kind != _ABSOLUTE:
                    raise NotImplementedError(f"LLVM made a relocation of type {kind}")
                place = start + offset
                image[place : place + 8] = (addresses[symbol] + addend).to_bytes(8, "little")
        self._memory[:] = image
        access = mmap.PROT_READ | mmap.PROT_EXEC
        if _C_LIBRARY.mprotect(ctypes.c_void_p(base), ctypes.c_size_t(len(image)), access):
            raise OSError(ctypes.get_errno(), "cannot make memory executable; try xla,tune=off")


def _c_function(name: str) -> int:
    return ctypes.cast(getattr(_C_LIBRARY, name), ctypes.c_void_p).value or 0
