"""MiniLM with its real weights, beside the ONNX file that its users run."""

import functools
import os
from collections.abc import Iterator
from typing import Any

import common
import embed
from benchmarks.harness import Row
from benchmarks.models.language import sentences
from networks import bert
from xla_backend import XlaBackend


def rows(backend: XlaBackend) -> Iterator[Row]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = os.cpu_count()
    encoders: dict[str, Any] = {
        "ours": bert.Encoder(*embed.load(common.ModelFiles(embed.MODEL)), backend),
        "ONNX Runtime": embed.OnnxEncoder(embed.ONNX_MODEL, options),
    }
    for size in ((1, 16), (8, 128), (2, 512)):
        calls = {name: functools.partial(run, *sentences(*size)) for name, run in encoders.items()}
        yield Row("pretrained MiniLM, {}x{} tokens".format(*size), calls)
