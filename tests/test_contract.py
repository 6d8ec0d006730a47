"""Our backends keep the runtime contract, and each check catches a backend that does not."""

import faulty_replicas
import faulty_runtimes as faulty
import numpy as np
import pytest

import compute_api as ca
from compute_api import dtypes
from conformance_tests.contract import CHECKS
from conformance_tests.running import WrongResultError
from reference_backend import KERNELS, ReferenceBackend
from xla_backend import XlaBackend

BY_NAME = {check.__name__: check for check in CHECKS}

# A check, a backend that it must catch, and what its message must then say.
FAULTS = [
    ("stored_dtypes_keep_every_bit", faulty.QuietsNans, r"bfloat16.*compared by bits"),
    ("stored_dtypes_keep_every_bit", faulty.Narrows, r"gave int32\[18\]; expected int64"),
    ("scalars_and_empty_arrays_keep_their_shapes", faulty.MakesScalarsVectors, r"float32\[1\]"),
    ("host_layout_does_not_matter", faulty.IgnoresOrder, "a call on an array in Fortran order"),
    ("results_are_a_tuple_of_buffers", faulty.ReturnsALoneBuffer, "returned <Buffer"),
    ("parameters_and_constants_can_be_outputs", faulty.KnowsOnlyComputedOutputs, "valid use"),
    ("a_value_can_be_returned_twice", faulty.KeysOutputsByValue, "valid use"),
    ("unused_parameters_keep_their_places", faulty.SortsParametersByName, "result 0 of"),
    ("a_program_may_have_no_outputs", faulty.NeedsAnOutput, "raised ValueError"),
    ("each_call_reads_its_arguments_anew", faulty.RemembersTransfers, "call 1 on one refilled"),
    ("results_can_be_fed_back", faulty.GivesResultsThatItMisreads, "the state after"),
    ("similar_programs_stay_apart", faulty.CachesByText, r"program 1 .*float32\[512,640\]"),
    ("threads_can_share_an_executable", faulty.SharesScratchBetweenThreads, "in thread"),
    ("threads_compile_at_once", faulty.KeepsTheLastProgram, "expects float32"),
    ("threads_donate_at_once", faulty.SharesScratchBetweenThreads, "the total of thread"),
    ("flushing_subnormals_is_declared", faulty.FlushesSilently, "result 1 .* float32"),
    ("a_wrong_argument_count_is_refused", faulty.DropsSurplusArguments, "3 of 2 .* accepted"),
    ("a_wrong_shape_is_refused", faulty.Reshapes, r"float32\[3,2\] .* accepted"),
    ("a_wrong_dtype_is_refused", faulty.Converts, r"float64\[2,3\] .* accepted"),
    ("a_buffer_of_another_backend_is_refused", faulty.TakesAnyBuffer, "accepted"),
    ("a_buffer_is_a_copy", faulty.BorrowsLargeArrays, r"zeroed, float32\[512,640\]"),
    ("a_call_is_done_with_its_host_arguments", faulty.ReturnsViews, "result 0 .* zeroed"),
    ("a_call_leaves_its_arguments_alone", faulty.AddsInPlace, "a host argument after"),
    ("writing_to_a_result_changes_nothing_else", faulty.GivesWriteableViews, "an argument, after"),
    ("results_outlive_later_calls", faulty.ReusesItsOutputMemory, "a view of a result"),
    ("donation_does_not_change_results", faulty.MissesOverlaps, "result 1 of scatter beside"),
    ("donation_spares_host_arrays", faulty.DonatesHostArrays, "a host array, after scatter"),
    ("donation_spares_earlier_views", faulty.CopiesNothing, "a view of a buffer"),
    ("donation_spares_other_buffers", faulty.ReturnsViews, "after an argument was donated"),
    ("a_donated_buffer_cannot_be_used", faulty.IgnoresDonation, "np.asarray .* accepted"),
    ("bad_donations_are_refused", faulty.NeverReadsDonate, "unknown parameter was accepted"),
    ("collectives_work_in_loops_and_branches", faulty_replicas.permutes_backwards, "the state"),
    ("replicas_donate_their_own_buffers", faulty_replicas.IgnoresDonation, "donated was accepted"),
    ("a_wrong_number_of_replicas_is_refused", faulty_replicas.DropsSurplusReplicas, "5 entries"),
    ("a_mesh_changes_no_result", faulty_replicas.ForgetsPartialSums, "the sum of a split array"),
    ("one_program_serves_every_size", faulty.CachesByText, r"expects float32\[3,4\], got"),
    ("sizes_are_checked_at_each_call", faulty.Converts, "wrong dtype at a known size was accepted"),
    ("donation_works_with_named_axes", faulty.IgnoresDonation, "donated buffer was accepted"),
    ("dlpack_exports_without_a_copy", faulty.ExportsACopy, "see export_dlpack"),
    ("dlpack_imports_without_a_copy", faulty.ImportsACopy, "see import_dlpack"),
    ("dlpack_imports_respect_strides", faulty.ImportsWithoutStrides, "imported transposed"),
    ("donation_spares_shared_memory", faulty.CopiesNothing, "after its lender was donated"),
]


class CoreOnly(ReferenceBackend):
    dtypes = frozenset({dtypes.bool_, dtypes.int32, dtypes.uint32, dtypes.float32})

    def __init__(self):
        super().__init__({name: KERNELS[name] for name in ca.CORE_OPS})


@pytest.mark.parametrize("name", BY_NAME)
def test_our_backends_keep_it(backend, name):
    BY_NAME[name](backend)


@pytest.mark.parametrize("name", BY_NAME)
def test_the_core_is_enough(name):
    BY_NAME[name](CoreOnly())


@pytest.mark.parametrize(
    ("name", "make", "says"), FAULTS, ids=[f"{name}-{make.__name__}" for name, make, _ in FAULTS]
)
def test_a_fault_is_caught_and_explained(name, make, says):
    with pytest.raises(WrongResultError, match=says) as caught:
        BY_NAME[name](make())
    assert BY_NAME[name].__doc__ in str(caught.value)


def test_every_check_has_a_fault_and_a_rule_of_one_line():
    assert {name for name, _, _ in FAULTS} == BY_NAME.keys()
    assert len(BY_NAME) == len(CHECKS)
    assert all(len(check.__doc__.splitlines()) == 1 for check in CHECKS)


def test_xla_is_caught_if_it_does_not_declare_that_it_flushes():
    backend = XlaBackend()
    backend.flushes_subnormals = False
    with pytest.raises(WrongResultError, match="must set `flushes_subnormals`"):
        BY_NAME["flushing_subnormals_is_declared"](backend)


def test_a_backend_that_declares_it_may_flush():
    backend = faulty.FlushesSilently()
    backend.flushes_subnormals = True
    BY_NAME["flushing_subnormals_is_declared"](backend)


def test_what_a_backend_lacks_is_unsupported_and_not_wrong():
    class WithoutDlpack(ReferenceBackend):
        def export_dlpack(self, array):
            return object()

    with pytest.raises(ca.NotSupportedError, match="no DLPack"):
        BY_NAME["dlpack_exports_without_a_copy"](WithoutDlpack())
    with pytest.raises(ca.NotSupportedError, match="while_loop"):
        BY_NAME["a_call_is_done_with_its_host_arguments"](ReferenceBackend({"add": np.add}))
