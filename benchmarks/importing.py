"""`python -m benchmarks.importing`: what `import compute_api` costs on top of NumPy."""

import argparse
import os
import subprocess
import sys
from importlib.metadata import version

BUDGET_MS = 50

_SCRIPT = """
import time
times = [time.perf_counter()]
for module in ("numpy", "ml_dtypes", "compute_api"):
    __import__(module)
    times.append(time.perf_counter())
__import__("compute_api").Builder
print(*times, time.perf_counter())
"""


def measure() -> tuple[float, float, float, float]:
    """Milliseconds in a new process: NumPy, ml_dtypes, that with `compute_api`, and the ops."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    printed = subprocess.check_output([sys.executable, "-c", _SCRIPT], env=environment)
    start, numpy, ml_dtypes, end, used = (1e3 * float(time) for time in printed.split())
    return numpy - start, ml_dtypes - numpy, end - numpy, used - end


def main() -> bool:
    """Whether the best run is within the budget."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    runs = max(parser.parse_args().runs, 1)
    measure()  # Writes the bytecode, as an install does.
    numpy, ml_dtypes, total, ops = map(min, zip(*(measure() for _ in range(runs)), strict=True))
    print(f"Python {sys.version.split()[0]}, the least of {runs} runs")
    print(f"{numpy:7.1f} ms  numpy {version('numpy')}")
    print(f"{total:7.1f} ms  compute_api on top of it, against a budget of {BUDGET_MS}")
    print(f"{ml_dtypes:7.1f} ms  of that for ml_dtypes {version('ml_dtypes')}")
    print(f"{ops:7.1f} ms  more to define the ops, at the first use of a builder or backend")
    return bool(total <= BUDGET_MS)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
