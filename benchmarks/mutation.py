"""Scores the conformance suite: the share of the mutants that `-k OP` catches."""

import argparse
import collections

from benchmarks.mutants import Mutant, batches
from conformance_tests.records import Case
from conformance_tests.runner.filtering import parse_filter
from conformance_tests.running import WrongResultError, run_case
from conformance_tests.selection import Depth, modes_of, trials_of


def catcher(mutant: Mutant) -> str | None:
    """The first case of its op on which `mutant` is wrong. An exception is not a catch."""
    backend, selects = mutant.backend(), parse_filter(mutant.op)
    for trial in filter(selects, trials_of(mutant.op).values()):
        assert isinstance(trial.case, Case)
        try:
            run_case(backend, trial.case, modes_of(trial, Depth.DEFAULT), trial.op)
        except WrongResultError:
            return trial.name
    return None


def main() -> None:
    found = batches()
    parser = argparse.ArgumentParser(prog="python -m benchmarks.mutation", description=__doc__)
    parser.add_argument("--batch", choices=found, help="default: each")
    chosen = parser.parse_args().batch
    for name in [chosen] if chosen else found:
        mutants = found[name]
        missed = [mutant for mutant in mutants if catcher(mutant) is None]
        caught = len(mutants) - len(missed)
        print(f"{name}: caught {caught} of {len(mutants)} ({caught / len(mutants):.1%})")
        for kind, count in collections.Counter(mutant.kind for mutant in mutants).items():
            names = [mutant.name for mutant in missed if mutant.kind is kind]
            print(f"  {kind}: {count - len(names)} of {count}", *names, sep="\n    missed ")


if __name__ == "__main__":
    main()
