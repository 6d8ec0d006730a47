"""Finds the user's source line for a node of a PyTorch graph."""

import os
import re
import traceback
from collections.abc import Sequence

import torch

import compute_api as ca

_LIBRARIES = tuple(os.path.dirname(file) + os.sep for file in (torch.__file__, __file__))
_FRAME = re.compile(r'^ *File "(.+)", line (\d+)', re.MULTILINE)


def node_location(node: torch.fx.Node) -> ca.Location:
    """The line that made `node`. For a gradient, that is the line of its forward op."""
    frames = _FRAME.findall(node.meta.get("stack_trace") or "")
    return innermost_user_frame([ca.Location(file, int(line)) for file, line in frames])


def innermost_user_frame(frames: Sequence[ca.Location]) -> ca.Location:
    """The last of `frames` outside PyTorch. A bare `nn.Sequential` has none: then, its caller."""
    for location in reversed(frames):
        if not location.file.startswith(_LIBRARIES):
            return location
    for frame, line in traceback.walk_stack(None):
        if not frame.f_code.co_filename.startswith((*_LIBRARIES, "<eval_with_key>")):
            return ca.Location(frame.f_code.co_filename, line)
    return ca.Location("<unknown>", 0)
