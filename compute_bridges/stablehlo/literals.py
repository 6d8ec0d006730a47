"""Reads the elements of a constant op."""

import re

import numpy as np
from jax.extend.mlir import ir

import compute_api as ca
from compute_api import dtypes, host
from compute_api.dtypes import HostArray

MAX_CONSTANT_BYTES = 2**32

# The bindings give no memory for these, and fail even to wrap a complex attribute.
_ONLY_AS_TEXT = dtypes.INT4 | dtypes.FLOAT8 | dtypes.COMPLEX | {dtypes.bfloat16}
_DENSE = re.compile(r"\bvalue = dense<([^>]*)>")
_NUMBER = re.compile(r"[^\s\[\](),]+")


def read_literal(operation: ir.Operation, shape: ca.Shape) -> HostArray | None:
    """The elements, or a scalar if one is repeated. None if they are not in the module."""
    if (size := shape.size * shape.dtype.itemsize) > MAX_CONSTANT_BYTES:
        raise ca.ShapeError(
            f"a constant of {shape} takes {size} bytes; the limit is {MAX_CONSTANT_BYTES}"
        )
    if shape.dtype not in _ONLY_AS_TEXT:
        attribute = operation.attributes["value"]
        if not isinstance(attribute, ir.DenseElementsAttr):
            return None
        array = np.asarray(attribute).view(shape.dtype)
        return array.flat[:1].reshape(()) if attribute.is_splat and shape.size else array
    text = operation.get_asm(print_generic_op_form=True, use_local_scope=True, assume_verified=True)
    if not (match := _DENSE.search(str(text))):
        return None
    elements = _from_text(match[1], shape.dtype)
    return elements.reshape(shape.dims if elements.size == shape.size else ())


def _from_text(text: str, dtype: ca.DType) -> HostArray:
    if text.startswith('"0x'):
        return np.frombuffer(bytes.fromhex(text[3:-1]), dtype)
    words, part = _NUMBER.findall(text), dtypes.real_part(dtype)
    if dtype in dtypes.INT4:
        return np.array(words, np.int8).astype(dtype)
    # MLIR prints a float in decimals if they give it back exactly, and else as its bits.
    are_bits = np.array([word.startswith("0x") for word in words], bool)
    bits = [int(word, 16) if word.startswith("0x") else 0 for word in words]
    numbers = [0.0 if word.startswith("0x") else float(word) for word in words]
    array = host.round_to(np.array(numbers), part)
    array.view(dtypes.unsigned_like(part))[are_bits] = np.array(bits, np.uint64)[are_bits]
    return array.view(dtype)
