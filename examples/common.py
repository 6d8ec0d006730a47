"""What the example programs share: options, model files and the exit status.

The packages of the extras are imported where they are used, so that `run` can name a missing one.
"""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import compute_api as ca
from compute_api.dtypes import HostArray
from compute_api.extras import naming_missing_extras


class UsageError(Exception):
    """The user's input cannot be used."""


class ModelFiles:
    """The files of a model, in a folder or on the Hugging Face hub."""

    def __init__(self, source: str) -> None:
        self.source = source

    def path(self, name: str) -> Path:
        """Where the file `name` lies, once it has been downloaded if need be."""
        folder = Path(self.source).expanduser()
        if folder.is_dir():
            if not (folder / name).is_file():
                raise UsageError(f"the folder {folder} has no {name}")
            return folder / name
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self.source, name))
        except Exception as error:  # The hub's client has no one base class for its errors.
            raise UsageError(
                f"{self.source!r} is not a folder, and the hub gave no {name} for it: {error}"
            ) from error

    def json(self, name: str) -> dict[str, Any]:
        """The settings in the file `name`."""
        try:
            return dict(json.loads(self.path(name).read_bytes()))
        except (TypeError, ValueError) as error:
            raise UsageError(f"cannot read {name} of {self.source}: {error}") from error

    def config(self, model_type: str) -> dict[str, Any]:
        """The model's settings, which must be those of a `model_type`."""
        config = self.json("config.json")
        if (found := config.get("model_type")) != model_type:
            raise UsageError(f"{self.source} is a {found!r} model; expected {model_type!r}")
        return config

    def weights(self, prefix: str) -> dict[str, HostArray]:
        """The weights as `float32`, with `prefix` dropped from the names that have it."""
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        try:
            weights = load_file(self.path("model.safetensors"))
        except SafetensorError as error:
            raise UsageError(f"cannot read the weights of {self.source}: {error}") from error
        return {k.removeprefix(prefix): v.astype("float32", copy=False) for k, v in weights.items()}

    def tokenizer(self) -> Any:
        """The model's tokenizer."""
        from tokenizers import Tokenizer

        path = self.path("tokenizer.json")
        try:
            return Tokenizer.from_file(str(path))
        except Exception as error:  # It raises a bare Exception.
            raise UsageError(f"cannot read {path}: {error}") from error


def option_parser(
    description: str | None, model: str | None, check: str
) -> argparse.ArgumentParser:
    """A parser with the options that every example has."""
    parser = argparse.ArgumentParser(description=description)
    if model:
        parser.add_argument("--model", default=model, help=f"hub name or folder (default: {model})")
    parser.add_argument("--backend", help="a backend config (default: COMPUTE_BACKEND, or xla)")
    parser.add_argument("--check", action="store_true", help=f"{check}; exit 1 if they differ")
    return parser


def positive(text: str) -> int:
    """Reads an option that counts something."""
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected 1 or more, got {text}")
    return int(text)


def valid_text(text: str) -> str:
    """`text` from the command line, unless it holds bytes that are not characters."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise UsageError(f"{text!r} is not valid UTF-8") from None
    return text


def verdict(claim: str, holds: bool) -> bool:
    """Prints the outcome of one check, and returns it."""
    print(f"{'ok' if holds else 'FAILED'}: {claim}")
    return holds


def run(main: Callable[[], bool]) -> NoReturn:
    """Exits with 0 if `main` returns true, 1 if a check fails, and 2 on bad input."""
    try:
        with naming_missing_extras():
            sys.exit(0 if main() else 1)
    except (UsageError, ModuleNotFoundError, ca.ComputeError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, ca.MismatchError) else 2)
