"""The fuzzer finds and shrinks planted faults, and is silent on backends that are right."""

import itertools
import os
import signal
import time

import numpy as np
import pytest

import compute_api as ca
from compute_api.ops.collectives import COLLECTIVES
from compute_api.rewriting import rewrite
from conformance_tests.fuzzing import child, fuzz
from conformance_tests.fuzzing.campaign import ops_in, recipes
from conformance_tests.runner.cli import main
from conformance_tests.running import WrongResultError
from conformance_tests.scripts import script
from reference_backend import ReferenceBackend
from reference_backend.backend import KERNELS


def loses_nan():
    return ReferenceBackend(KERNELS | {"maximum": lambda x, y: np.where(x > y, x, y)})


def _with_sums(action, from_size=0):
    def reduce_sum(x, *, axes):
        if x.size >= from_size:
            action()
        return KERNELS["reduce_sum"](x, axes=axes)

    return ReferenceBackend(KERNELS | {"reduce_sum": reduce_sum})


def crashes():
    return _with_sums(lambda: os.kill(os.getpid(), signal.SIGSEGV))


def hangs():
    return _with_sums(lambda: time.sleep(60))


def raises():
    return _with_sums(lambda: 1 / 0, from_size=4096)


def core_of_float32():
    backend = ReferenceBackend({op: KERNELS[op] for op in ca.CORE_OPS})
    backend.dtypes = frozenset(map(ca.as_dtype, ["bool", "int32", "uint32", "float32"]))
    return backend


class CancelsLogOfExp(ReferenceBackend):
    def load(self, program, donated):
        def rule(f, call):
            inner = f.producer(call.operands[0]) if call.op == "log" else None
            return inner.operands if inner and inner.op == "exp" else f.keep(call)

        return super().load(rewrite(program, rule), donated)


def _finding(backend, **options):
    finding = fuzz(f"{__name__}.{backend.__name__}", 120, seed=1, **options).finding
    assert finding
    return finding


def _ops(finding):
    return [node.op for node in finding.program.walk() if node.op != "constant"]


def _recipes(seed, count, config="reference"):
    supported, _ = child.describe(config)
    return list(itertools.islice(recipes(seed, supported), count))


def test_a_fault_of_one_op_is_shrunk_to_that_op_and_its_script_fails():
    finding = _finding(loses_nan)
    assert _ops(finding) == ["maximum"]
    assert all(var.shape.size <= 2 for var in finding.program.parameters)
    assert "expected" in finding.message
    assert "maximum(" in finding.message
    with pytest.raises(WrongResultError):
        exec(finding.script, {})


def test_a_fault_of_two_neighbours_is_shrunk_to_both():
    assert _ops(_finding(CancelsLogOfExp)) == ["exp", "log"]


@pytest.mark.parametrize(("backend", "says"), [(crashes, "SIGSEGV"), (hangs, "hung")])
def test_a_backend_that_dies_is_a_finding(backend, says):
    finding = _finding(backend, timeout=3 if backend is hangs else 60)
    assert says in finding.message
    assert _ops(finding) == ["reduce_sum"]


def test_a_fault_of_large_arrays_is_shrunk_to_near_where_it_starts():
    finding = _finding(raises)
    assert "ZeroDivisionError" in finding.message
    assert _ops(finding) == ["reduce_sum"]
    assert 4096 <= finding.program.nodes[-1].operands[0].shape.size < 6000


def test_shrinking_stops_on_time():
    assert len(_ops(_finding(raises, shrink_seconds=0))) > 1


def test_the_reference_gives_no_finding_and_no_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    counts = []
    result = fuzz("reference", 4, seed=0, on_progress=counts.append)
    assert result.finding is None
    assert counts == list(range(1, result.programs + 1))
    assert result.ops
    assert not list(tmp_path.iterdir())


def test_a_backend_that_cannot_load_is_no_finding():
    with pytest.raises(ca.ConfigError, match="unknown backend"):
        fuzz("nonesuch", 1, seed=0)


def test_programs_keep_to_what_the_backend_supports():
    backend, declined = core_of_float32(), 0
    for recipe in _recipes(0, 100, f"{__name__}.core_of_float32"):
        assert all(given.array.dtype in backend.dtypes for given in recipe.inputs.values())
        try:
            backend.compile(recipe.build()[0])
        except ca.NotSupportedError:
            declined += 1
    assert declined < 10


def test_a_seed_fixes_the_programs():
    def scripts(seed):
        return [script("reference", *recipe.build()) for recipe in _recipes(seed, 10)]

    assert scripts(3) == scripts(3) != scripts(4)


def test_every_op_but_outfeed_is_reached_and_every_dtype():
    drawn = _recipes(0, 600)
    # A fuzzed program has one replica, where a collective does nothing.
    assert set(ca.OPS) - set().union(*map(ops_in, drawn)) == {"outfeed", *COLLECTIVES}
    arrays = [given.array for recipe in drawn for given in recipe.inputs.values()]
    assert {x.dtype for x in arrays} == ca.dtypes.ALL
    assert {x.ndim for x in arrays} == set(range(9))
    assert {0, 4096, 40_000} <= {size for x in arrays for size in x.shape}


def test_the_command_exits_0_on_a_right_backend_and_names_its_seed(capsys):
    assert main(["--backend", "reference", "--fuzz", "2", "--seed", "0"]) == 0
    first, last = capsys.readouterr().out.splitlines()
    assert first == "Fuzzing reference with --seed 0"
    assert last.endswith("none failed")


def test_the_command_exits_1_with_a_script_that_fails(capsys):
    assert main(["--backend", f"{__name__}.loses_nan", "--fuzz", "120", "--seed", "1"]) == 1
    text, _, verdict = capsys.readouterr().out.partition("To reproduce:")[2].rpartition("\n\n")
    assert verdict.endswith("the last one failed\n")
    with pytest.raises(WrongResultError):
        exec(text, {})


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "inf"])
def test_the_command_exits_2_for_seconds_out_of_range(seconds, capsys):
    assert main(["--backend", "reference", "--fuzz", seconds]) == 2
    assert "expected a number of seconds above 0" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--fuzz", "soon"], "invalid float value"),
        (["--seed", "0"], "--seed is for --fuzz"),
        (["--fuzz", "1", "-k", "exp"], "-k is for the cases"),
    ],
)
def test_the_command_exits_2_for_bad_usage(arguments, says, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["--backend", "reference", *arguments])
    assert says in capsys.readouterr().err
