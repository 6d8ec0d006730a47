"""Runs ONNX graphs."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any

import onnxruntime

from compute_api.dtypes import HostArray


def runner(model: bytes, inputs: Sequence[HostArray]) -> Callable[[], Any]:
    """A call of the serialised `model`, with all of ONNX Runtime's optimisations."""
    options = onnxruntime.SessionOptions()
    # Left to itself it counts physical cores, and so may take fewer threads than the others do.
    options.intra_op_num_threads = os.cpu_count()
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    feed = {formal.name: x for formal, x in zip(session.get_inputs(), inputs, strict=True)}
    return functools.partial(session.run, None, feed)
