"""Says how to install what an optional part of the library needs."""

from collections.abc import Iterator
from contextlib import contextmanager

_DISTRIBUTION = "compute-api"

_MODULES_BY_EXTRA = {
    "bridges": ("torch", "transformers"),
    "drawing": ("pygraphviz",),
    "examples": ("PIL", "huggingface_hub", "onnxruntime", "safetensors", "sklearn", "tokenizers"),
    "peers": ("absl", "expecttest", "flax", "matplotlib", "onnx", "optax"),
}


def install_command(extra: str) -> str:
    """The command that installs the packages of `extra`, from any folder.

    It does not name `compute-api[extra]`, since this project is not the one that an index would
    serve under that name.
    """
    # Imported here, since only an error needs them.
    import shlex
    from importlib import metadata

    try:
        requirements = metadata.requires(_DISTRIBUTION) or []
    except metadata.PackageNotFoundError:  # It is being run from a clone.
        requirements = []
    marker = f'; extra == "{extra}"'
    packages = [line.removesuffix(marker) for line in requirements if line.endswith(marker)]
    return shlex.join(["pip", "install", *(packages or [f".[{extra}]"])])


@contextmanager
def naming_missing_extras() -> Iterator[None]:
    """Adds the install command to the error, if the block imports a package of a missing extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        for extra, modules in _MODULES_BY_EXTRA.items():
            if package in modules:
                raise ModuleNotFoundError(
                    f"{error}; install the extra {extra!r} with: {install_command(extra)}",
                    name=error.name,
                ) from None
        raise
