"""Replicas and meshes."""

from typing import Any

import numpy as np

import compute_api as ca
from conformance_tests.contract.tools import counting, expect, refused
from conformance_tests.helpers.replicas import REPLICAS, compiled_for_several, run_replicas


def collectives_work_in_loops_and_branches(backend: ca.Backend) -> None:
    """Replicas meet in a loop's condition, its body and a branch, and may part between."""
    ring = [(i, (i + 1) % REPLICAS) for i in range(REPLICAS)]

    def body(f: ca.Function, x: ca.Value) -> Any:
        x = f.cond(f.axis_index() == 1, lambda f: x + x, lambda f: x)
        is_early = f.all_reduce(f.reduce_max(x), reduction="max") < 20
        return f.cond(is_early, lambda f: f.collective_permute(x, pairs=ring), lambda f: x)

    def code(f: ca.Function, x: ca.Value) -> Any:
        return f.while_loop(lambda f, x: f.all_reduce(f.reduce_sum(x)) < 200, body, x)

    stack = counting((REPLICAS, 2))
    (result,) = run_replicas(backend, code, stack)
    while stack.sum() < 200:
        stack[1] *= 2
        stack = np.roll(stack, 1, 0) if stack.max() < 20 else stack
    expect("the state after a loop of collectives", result, stack)


def replicas_donate_their_own_buffers(backend: ca.Backend) -> None:
    """Each replica's donated buffer is given up, and no other replica's result can tell."""

    def code(f: ca.Function, x: ca.Value, step: ca.Value) -> ca.Value:
        return f.dynamic_update_slice(x, f.collective_broadcast(x, source=1)[:1] + step, 0, 0)

    x, backend = counting((40, 256)), backend.with_devices(REPLICAS)
    run = compiled_for_several(backend, code, x, x[0, 0], replicas=REPLICAS, donate=["x0"])
    steps = counting([REPLICAS])
    state = [x] * REPLICAS
    for _ in range(3):
        old, (state,) = state, run(state, list(steps))
    for replica, step in enumerate(steps):
        expected = np.vstack([x[0] + 2 * steps[1] + step, x[1:]])
        expect(f"the state of replica {replica}", state[replica], expected)
        with refused(f"reading what replica {replica} donated", ca.ScopeError, "donated"):
            np.asarray(old[replica])
    with refused("donating one buffer for every replica", ca.ScopeError, "twice"):
        run([state[0]] * REPLICAS, list(steps))


def a_wrong_number_of_replicas_is_refused(backend: ca.Backend) -> None:
    """An argument has an entry for each replica, and each collective must fit their number."""
    x, backend = counting((REPLICAS, 3)), backend.with_devices(REPLICAS)
    run = compiled_for_several(backend, lambda f, x: x, x, replicas=REPLICAS)
    for count in (REPLICAS - 1, REPLICAS + 1):
        with refused(f"{count} entries for {REPLICAS} replicas", ca.ArgumentError, "'x0'"):
            run([x] * count)
    with refused("a gather for 2 replicas, among 3", ca.ArgumentError, "all_gather"):
        compiled_for_several(backend, lambda f, x: f.all_gather(x, replicas=2), x, replicas=3)


def a_mesh_changes_no_result(backend: ca.Backend) -> None:
    """A program gives the same results however it is split, and an uneven split is refused."""

    def code(f: ca.Function, x: ca.Value, w: ca.Value) -> list[ca.Value]:
        return [x @ w, f.reduce_sum(x), x + x]

    x, w, backend = counting((8, 6)), counting((6, 4)), backend.with_devices(REPLICAS)
    mesh, shardings = {"rows": 2, "inner": 2}, {"x0": ["rows", "inner"], "x1": ["inner"]}
    run = compiled_for_several(backend, code, x, w, mesh=mesh, shardings=shardings, donate="x0")
    state = backend.buffer(x)
    for _ in range(2):
        product, total, state = run(state, w)
        expect("a product whose inner axis is split", product, x @ w)
        expect("the sum of a split array", total, x.sum())
        expect("a split result", state, x := x + x)
    with refused("splitting 6 rows over 4 devices", ca.ShapeError, "'x1'"):
        uneven = {"x1": [("rows", "inner")]}
        compiled_for_several(backend, code, x, w, mesh=mesh, shardings=uneven)


CHECKS = [
    collectives_work_in_loops_and_branches,
    replicas_donate_their_own_buffers,
    a_wrong_number_of_replicas_is_refused,
    a_mesh_changes_no_result,
]
