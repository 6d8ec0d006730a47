import numpy as np
import pytest

from compute_api import dtypes
from conformance_tests.reporting import describe_difference


@pytest.mark.filterwarnings("error")
def test_a_signalling_nan_is_described_without_a_warning():
    signalling, quiet = np.uint16([[0x7F81], [0x7FC0]]).view(dtypes.bfloat16)
    text = describe_difference([signalling], signalling, quiet, np.array([True]))
    assert "got nan, expected nan (the bits differ)" in text
