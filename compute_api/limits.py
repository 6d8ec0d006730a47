"""How large a program may be. The limits on one array's shape are in `shapes.py`."""

from compute_api.errors import ShapeError

MAX_NODES = 1_000_000
MAX_CONSTANT_ELEMENTS = 2**30


def too_many_nodes(name: str) -> ShapeError:
    return ShapeError(
        f"{name!r} is past the limit of {MAX_NODES:,} nodes, where a region counts each time that "
        "it is used; write repeated work as a while_loop"
    )


def check_constant(data: object) -> None:
    """Comes before any copy, since a view or a range can be far larger than its memory."""
    count = len(data) if isinstance(data, range) else getattr(data, "size", 0)
    if isinstance(count, int) and count > MAX_CONSTANT_ELEMENTS:
        raise ShapeError(
            f"a constant of {count:,} elements is past the limit of 2**30; make it a parameter"
        )
