"""Runs one case on a backend, in each of the ways that a program can hold it."""

import enum
from collections.abc import Iterable, Sequence

import numpy as np

import compute_api as ca
from compute_api import dtypes, host
from compute_api.dtypes import HostArray
from compute_api.rewriting import Call, Rewriter, rewrite
from compute_api.value import is_value
from conformance_tests.oracle import Oracle
from conformance_tests.records import Case
from conformance_tests.reporting import describe_difference


class Mode(enum.StrEnum):
    """How a case reaches the backend."""

    PARAMETERS = "inputs as parameters"
    CONSTANTS = "inputs as constants"
    DEFAULT_BODY = "through the default body"


class WrongResultError(AssertionError):
    """A backend gave an answer that is out of bounds."""


def build(case: Case, mode: Mode = Mode.PARAMETERS) -> ca.Program:
    """The program of `case`."""
    f = ca.Builder("case")
    if mode is Mode.CONSTANTS:
        values = [f.constant(x) for x in case.inputs]
    else:
        shapes = [ca.Shape(x.dtype, x.shape) for x in case.inputs]
        values = [f.parameter(f"x{i}", shape) for i, shape in enumerate(shapes)]
    return f.build(case.call(f, *values))


def run_case(backend: ca.Backend, case: Case, modes: Iterable[Mode], op: str | None = None) -> None:
    """Raises `WrongResultError` unless `backend` is right on `case`, a case of `op`."""
    program = build(case)
    oracle = Oracle(program, case.inputs, flushes_subnormals=backend.flushes_subnormals)
    known = _known_answers(case, oracle.results)
    for mode in modes:
        tested = _through_default_body(program, op) if mode is Mode.DEFAULT_BODY else None
        arguments = () if mode is Mode.CONSTANTS else case.inputs
        results = [np.asarray(x) for x in backend.compile(tested or build(case, mode))(*arguments)]
        heading = f"{case.name} on {backend}, {mode}"
        for index, (actual, answer) in enumerate(zip(results, known, strict=True)):
            wrong = oracle.wrong(index, actual, answer)
            if wrong.any():
                expected = oracle.results[index] if answer is None else answer
                details = describe_difference(case.inputs, actual, expected, wrong)
                raise WrongResultError(f"{heading}: result {index}: {details}\n{program}")
        if case.check and not case.check(*results):
            raise WrongResultError(f"{heading}: the case's own check fails on {results}\n{program}")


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
