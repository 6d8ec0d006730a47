"""`python -m compute_api`: prints the installed backends, their devices and the active config."""

import argparse
import os
import sys

from compute_api.backend import Backend
from compute_api.errors import ComputeError
from compute_api.loading import installed_backends
from compute_api.selection import DEFAULT_CONFIG, ENVIRONMENT_VARIABLE, get_backend


def main() -> int:
    """Returns 2 if the active config cannot be loaded."""
    argparse.ArgumentParser(prog="python -m compute_api", description=__doc__).parse_args()
    print("Installed backends:")
    for name, load in installed_backends().items():
        try:
            factory = load()
            source = factory if hasattr(factory, "devices") else get_backend(name)
            print(f"  {name:<12}devices: {', '.join(source.devices())}")
        except Exception as error:  # One broken backend must not hide the others.
            print(f"  {name:<12}cannot be loaded: {error}")

    config = os.environ.get(ENVIRONMENT_VARIABLE, "").strip()
    origin = f"from {ENVIRONMENT_VARIABLE}" if config else "the default"
    print(f"Active config: {config or DEFAULT_CONFIG} ({origin})")
    try:
        backend: Backend = get_backend()
    except ComputeError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(f"Active backend: {backend}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
