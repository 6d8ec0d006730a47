"""Keeps the channels last through chains of convolutions.

The layout spreads from each dense convolution to all that is joined to it by ops that can run in
any layout. Each such op is put between transposes, which then cancel but at the edges.
"""

from collections import defaultdict
from collections.abc import Sequence

import compute_api as ca
from compute_api import dtypes
from compute_api.program import Node, Program, Var
from compute_api.shapes import Dims
from xla_backend.passes.editing import Editor, Replacement, edit, holds
from xla_backend.passes.simplification import simplify
from xla_backend.passes.transposing import can_transpose, inverse, transposed


def keep_channels_last(program: Program) -> Program:
    """`program`, with its float convolutions and the ops between them in that layout."""
    if not holds(program, {"conv_general"}):
        return program
    orders = _choose_orders(program)

    def rule(f: Editor, node: Node) -> Replacement:
        if not node.results or node.results[0] not in orders:
            return None
        if node.op == "conv_general":
            return _with_channels_last(f, node)
        return transposed(f, node, orders[node.results[0]])

    if orders:
        program = simplify(edit(program, rule))
    return edit(program, _absorb_transposes, {"conv_general"})


def is_kernel_gradient(conv: Node) -> bool:
    """Whether `conv` sums over what is really the batch, which it then calls C."""
    letters = conv.attributes["layout"][0]
    return bool(letters.index("C") < letters.index("N") or conv.attributes["batch_groups"] > 1)


def _is_movable_convolution(node: Node) -> bool:
    if node.op != "conv_general" or node.operands[0].shape.dtype not in dtypes.FLOAT:
        return False
    x, _, result = node.attributes["layout"]
    return not (is_kernel_gradient(node) or x == result == _last(x))


def _is_depthwise(conv: Node) -> bool:
    inputs = conv.operands[1].shape.dims[conv.attributes["layout"][1].index("I")]
    return bool(inputs == 1 and conv.attributes["feature_groups"] > 1)


def _last(letters: str) -> str:
    return "N" + letters.replace("N", "").replace("C", "") + "C"


def _ends(conv: Node) -> list[tuple[Var, Dims]]:
    """The input and the result, each with the order of axes that puts its channels last."""
    x, _, result = conv.attributes["layout"]
    return [
        (var, tuple(map(letters.index, _last(x))))
        for var, letters in ((conv.operands[0], x), (conv.results[0], result))
    ]


def _choose_orders(program: Program) -> dict[Var, Dims]:
    """The order of axes for each node that is to be moved, by its first result."""
    producers = {var: node for node in program.nodes for var in node.results}
    pending = [
        end for node in program.nodes if _starts_a_chain(node, producers) for end in _ends(node)
    ]
    if not pending:
        return {}
    neighbours: defaultdict[Var, list[Node]] = defaultdict(list)
    for node in program.nodes:
        for var in _arrays(node) if node.results else ():
            neighbours[var].append(node)

    orders: dict[Var, Dims] = {}
    while pending:
        var, order = pending.pop()
        source = producers.get(var)
        # A broadcast is free in any layout, and may be shared by ops that have nothing in common.
        is_free = source is not None and source.op == "broadcast_in_dim"
        for node in () if is_free else neighbours.pop(var, ()):
            if node.results[0] in orders:
                continue
            if _is_movable_convolution(node):
                orders[node.results[0]] = order
                pending += _ends(node)
            elif order != tuple(sorted(order)) and can_transpose(node, order):
                orders[node.results[0]] = order
                pending += [(x, order) for x in _arrays(node) if x.shape.rank == len(order)]
    return orders


def _arrays(node: Node) -> Sequence[Var]:
    """Those that share a layout. A convolution reads its kernel in any."""
    inputs = node.operands[:1] if node.op == "conv_general" else node.inputs
    return (*inputs, *node.results)


def _starts_a_chain(node: Node, producers: dict[Var, Node]) -> bool:
    """A depthwise convolution is as fast on planes, so on its own it is not worth a transpose."""
    if not _is_movable_convolution(node):
        return False
    if not _is_depthwise(node):
        return True
    x, order = _ends(node)[0]
    source = producers.get(x)
    return bool(source and source.op == "transpose" and source.attributes["axes"] == inverse(order))


def _with_channels_last(f: Editor, conv: Node) -> ca.Value:
    (x, order), (result, result_order) = _ends(conv)
    letters, kernel_letters, _ = conv.attributes["layout"]
    (moved,) = f.emit(
        "conv_general",
        [f.transpose(f.value(x), axes=order), f.value(conv.operands[1])],
        {**conv.attributes, "layout": (_last(letters), kernel_letters, _last(letters))},
        [result.shape.with_dims(result.shape.dims[axis] for axis in result_order)],
    )
    return f.transpose(moved, axes=inverse(result_order))


def _absorb_transposes(f: Editor, conv: Node) -> Replacement:
    """A kernel's gradient reads its operands where they lie."""
    if not is_kernel_gradient(conv) or conv.operands[0].shape.dtype not in dtypes.FLOAT:
        return None
    operands, layout = list(conv.operands), list(conv.attributes["layout"])
    for side, var in enumerate(conv.operands):
        if (source := f.producers.get(var)) and source.op == "transpose":
            operands[side] = source.operands[0]
            layout[side] = "".join(layout[side][a] for a in inverse(source.attributes["axes"]))
    if tuple(operands) == conv.operands:
        return None
    # Steps are listed in the order that the kernel's layout has the spatial axes.
    old, new = (
        [letter for letter in letters if letter not in "IO"]
        for letters in (conv.attributes["layout"][1], layout[1])
    )
    steps = {
        name: tuple(conv.attributes[name][old.index(letter)] for letter in new)
        for name in ("strides", "padding", "input_dilation", "kernel_dilation")
    }
    attributes = {**conv.attributes, **steps, "layout": tuple(layout)}
    return f.emit(conv.op, [*map(f.value, operands)], attributes, [conv.results[0].shape])
