"""Every op has a whole record, and every constraint in it is enforced when the op is added."""

import inspect

import numpy as np
import pytest

import compute_api as ca
from compute_api import dtypes
from conformance_tests import catalogue
from conformance_tests.drawn.uses import varied_uses
from conformance_tests.running import build
from conformance_tests.selection import lead_dtype
from conformance_tests.usage import ELEMENTWISE

RECORDS = catalogue.records()
INVALID = [
    pytest.param(record.op, invalid, id=f"{record.op}-{i}")
    for record in RECORDS.values()
    for i, invalid in enumerate(record.invalid)
]


def test_each_op_has_one_record():
    names = [record.op for family in catalogue.families().values() for record in family]
    assert sorted(names) == sorted(ca.OPS)


@pytest.mark.parametrize("name", RECORDS)
def test_record_is_whole(name):
    record, op = RECORDS[name], ca.OPS[name]
    assert (record.bound is None) == (op.tier is ca.Tier.SUGAR)
    assert (op.default_body is not None) == (op.tier is ca.Tier.COMPOSITE)
    assert record.known
    assert all(case.expected is not None or case.check for case in record.known)
    for dtype in op.dtypes:
        names = [case.name for case in record.cases(dtype)]
        assert names
        assert len(set(names)) == len(names)


@pytest.mark.parametrize("name", RECORDS)
def test_record_lies_in_the_file_of_its_family(name):
    family = ca.OPS[name].method.__module__.rpartition(".")[2]
    assert RECORDS[name] in catalogue.families()[family]


@pytest.mark.parametrize(
    "name", [n for n in RECORDS if ca.OPS[n].tier is not ca.Tier.SUGAR and n != "parameter"]
)
def test_first_case_reaches_the_op(name):
    case = next(iter(RECORDS[name].cases(lead_dtype(name))))
    assert name in {node.op for node in build(case).walk()}


def test_only_ops_that_cannot_be_drawn_have_no_usage():
    # A drawn program has one replica, where a collective does nothing.
    collectives = {record.op for record in catalogue.families()["collectives"]}
    assert ca.OPS.keys() - catalogue.usages() == {"constant", "outfeed", "parameter", *collectives}


@pytest.mark.parametrize("name", catalogue.usages())
def test_usage_draws_a_valid_use(name):
    assert next(varied_uses(name, lead_dtype(name), "small"), None), "the builder refuses them all"


@pytest.mark.parametrize("name", [n for n in RECORDS if RECORDS[n].usage is ELEMENTWISE])
def test_op_without_a_usage_of_its_own_is_elementwise_and_has_no_attributes(name):
    op, f = ca.OPS[name], ca.Builder()
    _, *parameters = inspect.signature(op.method).parameters
    assert set(parameters[op.arity :]) <= {"broadcast_axes"}, "give its OpRecord a usage"
    x = f.parameter("x", ca.Shape(lead_dtype(name), (2, 3)))
    assert op.method(f, *[x] * op.arity).dims == x.dims, "give its OpRecord a usage"


@pytest.mark.parametrize(  # No dtype can be asked of axis_index.
    "name", [n for n in RECORDS if ca.OPS[n].dtypes != dtypes.ALL and n != "axis_index"]
)
def test_other_dtypes_are_refused(name):
    lead = lead_dtype(name)
    case = next(iter(RECORDS[name].cases(lead)))
    for dtype in dtypes.ALL - ca.OPS[name].dtypes:
        f = ca.Builder()
        with pytest.raises(ca.DTypeError):
            if ca.OPS[name].typed_by_result:
                other = next(iter(RECORDS[name].cases(dtype)))
                other.call(f, *other.inputs)
            else:
                case.call(
                    f, *[np.zeros(x.shape, dtype) if x.dtype == lead else x for x in case.inputs]
                )


@pytest.mark.parametrize(("name", "invalid"), INVALID)
def test_invalid_use_is_refused(name, invalid):
    f = ca.Builder()
    with pytest.raises(invalid.error) as caught:
        invalid.call(f)
    assert invalid.says in str(caught.value)
    assert caught.value.op == name
    assert ca.evaluate(f.add(1, 2), "reference") == 3  # The builder stays usable.
