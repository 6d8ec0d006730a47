"""Runs one recipe on the backend under test, and says what is wrong with the outcome."""

from typing import Literal, NamedTuple

import numpy as np

from compute_api.dtypes import HostArray
from conformance_tests.fuzzing import child
from conformance_tests.fuzzing.latitude import unexplained
from conformance_tests.fuzzing.recipes import Recipe
from conformance_tests.oracle import Oracle
from conformance_tests.reporting import describe_difference
from conformance_tests.worker import Worker, WorkerDied


class Fault(NamedTuple):
    """How a backend failed on one recipe."""

    kind: Literal["wrong", "raised", "died"]
    text: str


class DeclinedError(Exception):
    """The backend does not support some part of a program."""


class Judge:
    """The backend runs in `worker` and the reference here, so a slow reference is not a hang."""

    def __init__(self, worker: Worker, config: str, *, flushes_subnormals: bool) -> None:
        self._worker, self._config, self._flushes = worker, config, flushes_subnormals

    def fault(self, recipe: Recipe) -> Fault | None:
        """The fault that `recipe` shows, if any."""
        try:
            return self._judge(recipe)
        except WorkerDied as death:
            return Fault("died", str(death))

    def _judge(self, recipe: Recipe) -> Fault | None:
        program, arguments = recipe.build()
        results = self._worker.call(child.run, self._config, recipe, False)
        if results is None:
            raise DeclinedError
        if isinstance(results, str):
            return Fault("raised", results)
        got, wanted = [(x.dtype, x.shape) for x in results], [v.shape.key for v in program.outputs]
        if got != wanted:
            return Fault("raised", f"the results have the shapes {got}; expected {wanted}")

        oracle = Oracle(program, arguments, flushes_subnormals=self._flushes)
        suspects = [oracle.wrong(i, x) for i, x in enumerate(results)]
        if not any(wrong.any() for wrong in suspects):
            return None
        alone = self._worker.call(child.run, self._config, recipe, True)
        if isinstance(alone, str):
            return Fault("wrong", alone)
        if alone is not None:
            # What a chain of right ops gives is right, however far the errors have grown.
            suspects = list(map(np.logical_and, suspects, map(_differ, results, alone)))
        left = unexplained(program, arguments, results, suspects, flushes_subnormals=self._flushes)
        for i, wrong in enumerate(left):
            if wrong.any():
                details = describe_difference(arguments, results[i], oracle.results[i], wrong)
                return Fault("wrong", f"result {i}: {details}")
        return None


def _differ(x: HostArray, y: HostArray) -> HostArray:
    return np.asarray(x.view(f"V{x.itemsize}") != y.view(f"V{y.itemsize}"))
