"""Whole-program rewrites, which hand the CPU kernels the ops and layouts that they are fast for.

Each pass goes from `Program` to `Program`, stays inside the float latitude, and gives back the
very same object if it has nothing to do. `pipeline` has their order.
"""

from xla_backend.passes.pipeline import improve

__all__ = ["improve"]
