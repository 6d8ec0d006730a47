"""Copies a matrix of 32-bit elements to its transpose, a square of vectors at a time."""

from xla_backend.native.code import Code
from xla_backend.native.compiler import routine
from xla_backend.native.machine import Machine
from xla_backend.native.memory import Memory
from xla_backend.native.values import INT, LONG, POINTER, Index, Value


def transpose(
    source: Memory, source_stride: int, rows: Index, columns: Index, target: Memory, stride: int
) -> None:
    """`target[j * stride + i] = source[i * source_stride + j]`, for each row i and column j."""
    code = source.address.code
    code.call(_transpose(code.machine), source, target, source_stride, stride, rows, columns)


@routine
def _transpose(machine: Machine) -> Code:
    code, lanes = Code(machine, [POINTER] * 2 + [LONG] * 4), machine.lanes
    source, target = (Memory(address, INT) for address in code.parameters[:2])
    source_stride, stride, rows, columns = code.parameters[2:]
    edge = code.stack(INT, lanes * lanes)
    for row in code.loop(0, rows, lanes):
        for column in code.loop(0, columns, lanes):
            height, width = (rows - row).min(lanes), (columns - column).min(lanes)
            corner = source.at(source_stride * row + column)
            image = target.at(stride * column + row)
            # A square at an edge goes by way of a whole one.
            is_whole = (height + width).equals(2 * lanes)
            with code.when(~is_whole):
                for i in code.loop(0, height):
                    edge.store(i * lanes, corner.load(i * source_stride, code.first_lanes(width)))
            start, end = (
                Memory(is_whole.select(x.address, edge.address), INT) for x in (corner, image)
            )
            step, end_step = (is_whole.select(x, lanes) for x in (source_stride, stride))
            vectors = [start.load(step * i) for i in range(lanes)]
            for i, vector in enumerate(_transposed(vectors)):
                end.store(end_step * i, vector)
            with code.when(~is_whole):
                for i in code.loop(0, width):
                    image.store(i * stride, edge.load(i * lanes), code.first_lanes(height))
    return code


def _transposed(vectors: list[Value]) -> list[Value]:
    """Each round interleaves the two halves of the list, which moves one bit of each index."""
    half = len(vectors) // 2
    zipped = [lane + side * 2 * half for lane in range(half) for side in (0, 1)]
    for _ in range(half.bit_length()):
        vectors = [
            vectors[i].shuffle([pick + shift for pick in zipped], vectors[i + half])
            for i in range(half)
            for shift in (0, half)
        ]
    return vectors
