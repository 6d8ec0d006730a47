"""Without the guards, the suite finds each kind of fault that XLA is known to have."""

import json

import jax
import pytest

from conformance_tests.runner.cli import main

KINDS = {
    "constant folding": ["total-order"],
    "algebra": ["over-constants"],
    "skipped rounding": ["skipped-rounding"],
    "cancellation": ["batch-norm-variance"],
    "philox": ["philox-key"],
    "aliasing": ["a-buffer-is-a-copy", "a-call-is-done-with-its-host-arguments"],
}
if jax.__version_info__ < (0, 12):  # Later versions get these inputs right.
    KINDS["constant folding"] += ["div-by-zero", "rem-by-zero", "bitcast-to-int4"]
    KINDS["algebra"] += ["over-scalar", "over-huge-scalar", "log-exp", "add-and-subtract"]
    KINDS |= {
        "library fusion": ["max-with-nan", "row-max-with-nan", "multiply-then-sum"],
        "negative padding": ["negative-padding"],
        "narrow indices": ["narrow-gather-index", "narrow-start"],
        "merged slices": ["merged-slices"],
    }

pytestmark = pytest.mark.xdist_group("unguarded")


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    """What went wrong in each case, by its name without the subject."""
    path = tmp_path_factory.mktemp("unguarded") / "report.json"
    arguments = ["--backend", "benchmarks.unguarded.PlainXla", "--json", str(path), "--jobs", "1"]
    assert main([*arguments, "-k", "xla_faults or contract and (copy or host-arguments)"]) == 1
    cases = json.loads(path.read_text("utf-8"))["cases"]
    return {case["name"].partition("-")[2]: case["fault"] for case in cases}


@pytest.mark.parametrize("kind", KINDS)
def test_the_suite_finds_it(faults, kind):
    assert {faults[name] for name in KINDS[kind]} & {"wrong value", "crash"}
