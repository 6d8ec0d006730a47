"""Runs one case on a backend, in each of the ways that a program can hold it."""

import dataclasses
import enum
import itertools
from collections.abc import Iterable, Sequence

import numpy as np

import compute_api as ca
from compute_api import dtypes, host
from compute_api.dtypes import HostArray
from compute_api.rewriting import Call, Rewriter, rewrite
from compute_api.value import is_value
from conformance_tests.oracle import Oracle
from conformance_tests.records import Case
from conformance_tests.reporting import describe_arrays, describe_difference


class Mode(enum.StrEnum):
    """How a case reaches the backend."""

    PARAMETERS = "inputs as parameters"
    CONSTANTS = "inputs as constants"
    DEFAULT_BODY = "through the default body"


class WrongResultError(AssertionError):
    """A backend gave an answer that is out of bounds."""

    wrong: HostArray | None = None
    """Marks the elements that are."""


class WrongTypeError(WrongResultError):
    """A backend gave something other than buffers of the program's shapes."""


def build(case: Case, mode: Mode = Mode.PARAMETERS) -> ca.Program:
    """The program of `case`."""
    f = ca.Builder("case")
    if mode is Mode.CONSTANTS:
        values = [f.constant(x) for x in case.inputs]
    else:
        shapes = [ca.Shape(x.dtype, x.shape) for x in case.inputs]
        values = [f.parameter(f"x{i}", shape) for i, shape in enumerate(shapes)]
    return f.build(case.call(f, *values))


def program_in(mode: Mode, case: Case, op: str | None) -> tuple[ca.Program, Sequence[HostArray]]:
    """What a backend is given for `case`, a case of `op`: a program and its arguments."""
    if mode is Mode.DEFAULT_BODY:
        return _through_default_body(build(case), op), case.inputs
    return build(case, mode), () if mode is Mode.CONSTANTS else case.inputs


class Judge:
    """Knows the right answers to `case`, a case of `op`, on `backend`."""

    def __init__(self, backend: ca.Backend, case: Case, op: str | None = None) -> None:
        self._backend, self._op, self._program = backend, op, build(case)
        self.case = case
        """With the inputs that were tried last."""
        self.results: list[HostArray] = []
        """The backend's, on those inputs."""
        self.oracle = self._oracle_for(case.inputs)

    def run(self, mode: Mode, reruns: int | None = None) -> None:
        """Raises `WrongResultError` unless the backend's results are right.

        A program with parameters also runs on up to `reruns` of the case's further inputs.
        """
        program, arguments = program_in(mode, self.case, self._op)
        executable = self._backend.compile(program)
        self._check(_fetched(executable(*arguments), program), mode)
        first = self.case, self.oracle, self.results
        more = () if mode is Mode.CONSTANTS else self.case.more_inputs()
        for inputs in itertools.islice(more, reruns):
            self.case = dataclasses.replace(self.case, inputs=inputs)
            self.oracle = self._oracle_for(inputs)
            self._check(_fetched(executable(*inputs), program), mode)
        self.case, self.oracle, self.results = first

    def _oracle_for(self, inputs: Sequence[HostArray]) -> Oracle:
        return Oracle(self._program, inputs, flushes_subnormals=self._backend.flushes_subnormals)

    def _check(self, results: list[HostArray], mode: Mode) -> None:
        case, oracle, self.results = self.case, self.oracle, results
        heading = f"{case.name} on {self._backend}, {mode}"
        for index, answer in enumerate(_known_answers(case, oracle.results)):
            wrong = oracle.wrong(index, results[index], answer)
            if wrong.any():
                expected = oracle.results[index] if answer is None else answer
                details = describe_difference(case.inputs, results[index], expected, wrong)
                error = WrongResultError(f"{heading}: result {index}: {details}")
                error.wrong = wrong
                raise error
        if case.check and not case.check(*results):
            shown = "\n".join(describe_arrays(input=case.inputs, result=results))
            raise WrongResultError(f"{heading}: the case's own check fails\n{shown}")


def run_case(
    backend: ca.Backend,
    case: Case,
    modes: Iterable[Mode],
    op: str | None = None,
    reruns: int | None = None,
) -> None:
    """Raises `WrongResultError` unless `backend` is right on `case`, a case of `op`."""
    judge = None
    for mode in modes:
        judge = judge or Judge(backend, case, op)
        judge.run(mode, reruns)


def _fetched(results: object, program: ca.Program) -> list[HostArray]:
    expected = [var.shape for var in program.outputs]
    if type(results) is not tuple or not all(isinstance(x, ca.Buffer) for x in results):
        items = results if isinstance(results, (tuple, list)) else ()
        kinds = " and ".join(sorted({type(x).__name__ for x in items}))
        raise WrongTypeError(
            f"the call returned a {type(results).__name__}{f' of {kinds}' if kinds else ''}; "
            "expected a tuple of compute_api.Buffer"
        )
    if [x.shape for x in results] != expected:
        raise WrongTypeError(
            f"the call returned ({', '.join(str(x.shape) for x in results)}); "
            f"expected ({', '.join(map(str, expected))})"
        )
    return [np.asarray(x) for x in results]


def _known_answers(case: Case, results: Sequence[HostArray]) -> list[HostArray | None]:
    if case.expected is None:
        return [None] * len(results)
    answers = case.expected if isinstance(case.expected, tuple) else (case.expected,)
    return [
        None if answer is None else np.broadcast_to(_as_answer(answer, x.dtype), x.shape)
        for answer, x in zip(answers, results, strict=True)
    ]


def _as_answer(answer: object, dtype: ca.DType) -> HostArray:
    if dtype in dtypes.COMPLEX:
        return np.asarray(answer, dtype)
    return host.as_array(answer, dtype)


def _through_default_body(program: ca.Program, op: str | None) -> ca.Program:
    def rule(f: Rewriter, call: Call) -> Sequence[ca.Value]:
        body = ca.OPS[call.op].default_body
        if call.op != op or body is None:
            return f.keep(call)
        results = body(f, *call.operands, **call.attributes)
        return [results] if is_value(results) else results

    return rewrite(program, rule)
