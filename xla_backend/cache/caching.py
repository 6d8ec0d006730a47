"""Looks in the cache before compiling. Whatever goes wrong there only costs time."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import platformdirs

import compute_api as ca
from compute_api.loading import SWITCH
from xla_backend.cache import entries
from xla_backend.cache.folder import Folder
from xla_backend.cache.keys import key_for
from xla_backend.executable import XlaExecutable

CacheOption = str | os.PathLike[str] | bool | None

ENVIRONMENT_VARIABLE = "COMPUTE_CACHE"


def folder_for(option: CacheOption) -> Folder | None:
    """`option` is a path, on or off. Without it, the environment decides."""
    if option is None:
        option = os.environ.get(ENVIRONMENT_VARIABLE, "").strip() or True
    if not isinstance(option, (str, os.PathLike, bool)) or not str(option).strip():
        raise ca.ConfigError(f"the option cache is {option!r}; expected a folder, on or off")
    is_on = SWITCH.get(str(option).strip().lower())
    if is_on is None:
        return Folder(Path(os.path.expanduser(str(option))).absolute())
    return Folder(platformdirs.user_cache_path("compute-api")) if is_on else None


def compile_once(
    folder: Folder,
    backend: ca.Backend,
    device: Any,
    program: ca.Program,
    donated: Sequence[int],
    settings: object,
    compile_now: Callable[[], XlaExecutable],
) -> XlaExecutable:
    """`settings` are those of `backend` that change what it compiles."""
    hardware = device.platform, device.device_kind, device.id, device.client.platform_version
    key = ""
    try:
        key = key_for(program, tuple(donated), settings, hardware)
        if data := folder.read(key):
            return entries.from_bytes(data, backend, device, program, donated)
        why = "it was not there, and is now"
    except Exception as error:
        why = f"its entry could not be read ({error})"
    executable = compile_now()
    try:
        if jax.config.jax_compilation_cache_dir:  # type: ignore[attr-defined]
            # What JAX has loaded from there is serialised without its code.
            why = "JAX's own persistent cache is on"
        elif key:
            folder.write(key, entries.to_bytes(executable, program))
    except Exception as error:
        why = f"it cannot be kept: {error}"
    executable.why_not_cached = why
    return executable
