"""The benchmarks' checks, sums and tables. No timing is asserted."""

import dataclasses
import time

import numpy as np
import pytest

import compute_api as ca
from benchmarks import ops, running, summary, tables
from benchmarks.contenders import JAX, NUMPY, OURS, Selection
from benchmarks.harness import Row, Viewed, check, measure
from benchmarks.models.ceiling import flops


def giving(*arrays):
    return Viewed(lambda: arrays, list)


@pytest.mark.parametrize(
    "wrong",
    [
        giving([1e6, 1.0], [1.1e-6], [50000]),  # Each array has a scale of its own.
        giving([1e6, np.nan], [1e-6], [50000]),
        giving([1e6, 1.0], [1e-6], [50001]),  # Integers have no tolerance.
        giving([1e6, 1.0], [1e-6]),
    ],
)
def test_a_wrong_result_is_rejected(wrong):
    right = giving([1e6, 1.0], [1e-6], [50000])
    check(Row("row", {"a": right, "b": giving([1e6, 2.0], [1e-6], [50000])}))
    with pytest.raises(AssertionError, match="b gives another result"):
        measure(Row("row", {"a": right, "b": wrong}), turns=1)


def test_ours_is_checked_where_a_peer_cannot_be():
    row = Row("row", {"a": lambda: 1, "b": lambda: 2}, expected=lambda: 1, unchecked=["b"])
    check(row)
    with pytest.raises(AssertionError, match="a gives another result"):
        check(dataclasses.replace(row, expected=lambda: 2))


def test_a_contender_that_has_spent_its_budget_sits_out():
    row = Row("row", {"a": lambda: time.sleep(0.01) or 1}, budget=0.01)
    assert measure(row, turns=5)["a"].turns == 1


def test_only_selected_rows_are_built_and_a_wrong_one_is_recorded(monkeypatch):
    right = ops.CASES["sort, 4096 (small)"]
    cases = {
        "chosen, wrong": dataclasses.replace(right, numpy=lambda x: x),
        "chosen, right": right,
        "left alone": None,
    }
    monkeypatch.setattr(ops, "CASES", cases)
    selection = Selection([JAX, NUMPY], ["Chosen"])
    wrong, good = running.records("ops", ca.get_backend("xla"), "xla", selection, turns=1)
    assert "NumPy gives another result" in wrong["error"]
    assert list(good["timings"]) == [OURS, JAX, NUMPY]


def test_flops_count_products_convolutions_and_attention():
    def count(code, *dims):
        return flops(ca.jit(code).program(*[ca.Shape("float32", each) for each in dims]))

    assert count(lambda f, x, y: f.exp(x @ y), (2, 3), (3, 5)) == 2 * 2 * 3 * 5
    grouped = count(
        lambda f, x, k: f.conv_general(x, k, feature_groups=2), (1, 5, 5, 4), (3, 3, 2, 6)
    )
    assert grouped == 2 * (3 * 3 * 6) * (3 * 3 * 2)
    causal = count(lambda f, x: f.attention(x, x, x, causal=True), (1, 2, 4, 8))
    assert causal == 2 * 2 * (1 + 2 + 3 + 4) * (8 + 8)


def record(group, name, milliseconds, **others):
    timings = {
        contender: {"seconds": ms / 1e3, "ratio": ms / milliseconds[OURS], "turns": 1}
        for contender, ms in milliseconds.items()
    }
    return {"group": group, "name": name, "timings": timings, **others}


RECORDS = [
    record("ops", "won", {OURS: 1, JAX: 20, NUMPY: 2.5}),
    record("ops", "lost", {OURS: 10, JAX: 8, NUMPY: 4}),
    {"group": "ops", "name": "broken", "error": "another result"},
    record("models", "net", {OURS: 4, "JAX bridge": 2, JAX: 8}, floor=1e-3),
    {
        "group": "footprint",
        "name": "net",
        "footprints": {
            OURS: {"compile_seconds": 3, "seconds": 0.004, "peak_bytes": 2e8},
            JAX: {"compile_seconds": 2, "seconds": 0.008, "peak_bytes": 4e8},
        },
    },
]


def test_the_summary():
    lines = list(summary.lines(RECORDS))
    assert lines[:4] == [
        "- ops, ours against jax.jit: geometric mean 4.00x over 2 rows; 1 under 0.9x, 0 under 0.5x",
        "  - 0.80x lost",
        "  - 20.00x won",
        "- ops, ours against the fastest peer: geometric mean 1.00x over 2 rows; "
        "1 under 0.9x, 1 under 0.5x",
    ]
    text = "\n".join(lines)
    assert "models, ours against the fastest peer: geometric mean 2.00x" in text  # Not a bridge.
    assert "models, JAX bridge against jax.jit: geometric mean 4.00x" in text
    assert "compile time, ours over that of jax.jit: geometric mean 1.50x" in text
    assert lines[-1] == "- FAILED, and in no mean: broken: another result"


def test_the_tables():
    beside = [record("ops", "lost", {OURS: 1, JAX: 3})]
    runs = [{"jax": v, "rows": rows, "left_out": []} for v, rows in (("1", RECORDS), ("2", beside))]
    lines = tables.markdown(runs).splitlines()
    assert lines[2].endswith("| Against jax.jit | Against the fastest | Against jax.jit on 2 |")
    assert "| won | 1 | 20 | 2.5 NumPy | 20.00x | 2.50x |  |" in lines
    assert "| lost | 10 | 8 | 4 NumPy | 0.80x | 0.40x | 3.00x |" in lines
    assert "| net | 4 | 8 | 8 jax.jit | 2.00x | 8.00x | 2.00x | 4.00x |" in lines
    assert "| net | 3 | 2 | 1.50x | 200 | 400 | 0.50x | 4 |" in lines
