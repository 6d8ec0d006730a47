"""Each mutant is a real fault, and the mutants reach every family and kind."""

import collections

import numpy as np
import pytest

import compute_api as ca
from benchmarks.mutants import Kind, Mutant, batches
from conformance_tests.records import Case, op
from conformance_tests.running import Mode, WrongResultError, run_case
from reference_backend import KERNELS, ReferenceBackend

BATCHES = batches()
MUTANTS = [mutant for batch in BATCHES.values() for mutant in batch]
MODES = (Mode.PARAMETERS, Mode.CONSTANTS)


@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda mutant: mutant.name)
def test_the_witness_fails_the_mutant_and_not_the_reference(mutant: Mutant) -> None:
    run_case(ReferenceBackend(), mutant.witness, MODES)
    with pytest.raises(WrongResultError):
        run_case(mutant.backend(), mutant.witness, MODES)


def test_names_are_unique() -> None:
    counts = collections.Counter(mutant.name for mutant in MUTANTS)
    assert [name for name, count in counts.items() if count > 1] == []


def test_the_first_batch_breaks_every_family() -> None:
    def family(name: str) -> str:
        return ca.OPS[name].method.__module__

    # A mutant's witness has one replica. Faulty collectives are in faulty_replicas.py.
    families = set(map(family, KERNELS)) - {family("all_reduce")}
    assert {family(mutant.op) for mutant in BATCHES["first"]} == families


def test_the_first_batch_has_many_of_every_kind() -> None:
    counts = collections.Counter(mutant.kind for mutant in BATCHES["first"])
    assert min(counts[kind] for kind in Kind) >= 33


def test_a_fault_for_constants_spares_parameters() -> None:
    case = Case("neg", op("neg"), [np.ones(2, np.float32)])
    backend = Mutant("neg", "neg", Kind.CONSTANTS, lambda right, x: x, case).backend()
    run_case(backend, case, [Mode.PARAMETERS])
    with pytest.raises(WrongResultError):
        run_case(backend, case, [Mode.CONSTANTS])
