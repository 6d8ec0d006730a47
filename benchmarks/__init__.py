"""Timings. Run `python -m benchmarks [NAME ...]` from the root of the repository."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "examples"))
