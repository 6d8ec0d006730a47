"""What `--require core` asks of a backend."""

import functools

import compute_api as ca
from compute_api import dtypes
from compute_api.decomposition import decompose
from conformance_tests.records import Case
from conformance_tests.running import build
from conformance_tests.selection import Trial
from reference_backend import KERNELS, ReferenceBackend

CORE_DTYPES = frozenset({dtypes.bool_, dtypes.int32, dtypes.uint32, dtypes.float32})
"""A backend must store these. It must run the core on them, and on all else that it stores."""


def is_core(backend: ca.Backend, trial: Trial) -> bool:
    """Whether the core, on the dtypes that `backend` has to have, is enough for `trial`."""
    if not isinstance(trial.case, Case):
        return False
    try:
        decompose(build(trial.case), _only_the_core(CORE_DTYPES | backend.dtypes))
    except ca.NotSupportedError:
        return False
    return True


@functools.cache
def _only_the_core(stored: dtypes.DTypes) -> ca.Backend:
    backend = ReferenceBackend({op: KERNELS[op] for op in ca.CORE_OPS & KERNELS.keys()})
    backend.dtypes = stored
    return backend
