"""Scores the conformance suite: the share of the mutants that `-k OP` catches."""

import argparse
import collections

from benchmarks.mutants import Mutant, batches
from conformance_tests.records import Case
from conformance_tests.runner.filtering import select
from conformance_tests.running import WrongResultError, run_case
from conformance_tests.selection import Depth, modes_of


def catcher(mutant: Mutant, depth: Depth) -> str | None:
    """The first case of its op on which `mutant` is wrong. An exception is not a catch."""
    backend = mutant.backend()
    for trial in select(mutant.op, depth):
        assert isinstance(trial.case, Case)
        try:
            run_case(backend, trial.case, modes_of(trial, depth), trial.op, depth.reruns)
        except WrongResultError:
            return trial.name
    return None


def main() -> None:
    found = batches()
    parser = argparse.ArgumentParser(prog="python -m benchmarks.mutation", description=__doc__)
    parser.add_argument("--batch", choices=found, help="default: each")
    parser.add_argument("--depth", type=Depth, choices=Depth, default=Depth.FULL)
    options = parser.parse_args()
    for name in [options.batch] if options.batch else found:
        mutants = sorted(found[name], key=lambda mutant: mutant.op)
        missed = [mutant for mutant in mutants if catcher(mutant, options.depth) is None]
        caught = len(mutants) - len(missed)
        print(f"{name}: caught {caught} of {len(mutants)} ({caught / len(mutants):.1%})")
        for kind, count in collections.Counter(mutant.kind for mutant in mutants).items():
            names = [mutant.name for mutant in missed if mutant.kind is kind]
            print(f"  {kind}: {count - len(names)} of {count}", *names, sep="\n    missed ")


if __name__ == "__main__":
    main()
