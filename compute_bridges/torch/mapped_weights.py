"""Moves weights out of the file that they were loaded from, so that a backend can share them.

A loader such as safetensors leaves each weight in a private mapping of its file, at whatever
address the header's length gives. XLA shares only aligned memory, and would copy it at every call.
"""

from pathlib import Path

from torch import Tensor

_MAPS = Path("/proc/self/maps")


def move_if_mapped(tensor: Tensor) -> bool:
    """Gives the storage of `tensor` memory of PyTorch's own, if it lies in such a mapping.

    Every tensor on that storage follows. Other foreign memory, such as a NumPy array's, stays
    where it is, because its owner may write to it.
    """
    storage = tensor.untyped_storage()
    if storage.resizable() or not _in_private_file_mapping(storage.data_ptr()):
        return False
    other = storage.clone()
    storage._swap_data_ptr_(other)
    storage._mapping = other  # An earlier export of the old memory must not dangle.
    return True


def _in_private_file_mapping(address: int) -> bool:
    for line in _MAPS.read_text(errors="replace").splitlines() if _MAPS.exists() else ():
        span, permissions, _, _, inode, *_ = line.split(maxsplit=5)
        start, stop = (int(end, 16) for end in span.split("-"))
        if start <= address < stop:
            return permissions.endswith("p") and inode != "0"
    return False
