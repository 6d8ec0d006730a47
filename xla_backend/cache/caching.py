"""Looks in the cache before compiling. Whatever goes wrong there only costs time."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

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
    if not isinstance(option, (str, os.PathLike, bool)):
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
    key = key_for(program, tuple(donated), settings, hardware)
    try:
        if data := folder.read(key):
            return entries.from_bytes(data, backend, device, program, donated)
        why = "it was not there, and is now"
    except Exception as error:
        why = f"its entry could not be read ({error}), and has been replaced"
    executable = compile_now()
    try:
        folder.write(key, entries.to_bytes(executable, program))
    except Exception as error:
        why = f"it cannot be kept: {error}"
    executable.why_not_cached = why
    return executable
