"""`python -m conformance_tests` is `compute-conformance`."""

import sys

from conformance_tests.runner.cli import main

if __name__ == "__main__":
    sys.exit(main())
