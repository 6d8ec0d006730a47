"""The dtype that several dtypes have in common. No op applies it unasked."""

from compute_api.dtypes import (
    ANY_FLOAT,
    ANY_INTEGER,
    COMPLEX,
    FLOAT8,
    DType,
    DTypeLike,
    as_dtype,
    bit_width,
    complex128,
    float16,
    float32,
    float64,
    lowest,
)
from compute_api.errors import ArgumentError


def promote_types(*dtypes: DTypeLike) -> DType:
    """The dtype that `promote` converts one or more `dtypes` to. Their order does not matter.

    Complex wins over float, float over integer, and integer over bool. Within a kind the widest
    wins, and at one width unsigned wins over signed. No float loses precision: two of one width
    give one of twice that width, and `float64` with `complex64` gives `complex128`.

    >>> print(promote_types("int8", "uint8"), promote_types("float16", "bfloat16"))
    uint8 float32
    """
    given = set(map(as_dtype, dtypes))
    if not given:
        raise ArgumentError("promote_types got no dtypes; expected at least one")
    if float64 in given and given & COMPLEX:
        return complex128
    rivals = given & COMPLEX or given & ANY_FLOAT or given & ANY_INTEGER or given
    width = max(map(bit_width, rivals))
    widest = {dtype for dtype in rivals if bit_width(dtype) == width}
    if len(widest) == 1:
        return widest.pop()
    if widest <= ANY_INTEGER:
        return max(widest, key=lowest)
    return float16 if widest == FLOAT8 else float32
