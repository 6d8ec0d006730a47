"""Decides which backend is in use."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

from compute_api.backend import Backend
from compute_api.config import parse_config
from compute_api.errors import ConfigError
from compute_api.loading import create_backend

BackendLike: TypeAlias = str | Mapping[str, object] | Backend

ENVIRONMENT_VARIABLE = "COMPUTE_BACKEND"
DEFAULT_CONFIG = "xla"

_in_use: ContextVar[Backend | None] = ContextVar("backend_in_use", default=None)
_backends: dict[str, Backend] = {}  # By config, both as typed and evened out.
_creating = threading.RLock()  # A backend that wraps another asks for it while it is created.


def get_backend(config: BackendLike | None = None) -> Backend:
    """The backend for `config`, else that of `use_backend`, else `COMPUTE_BACKEND`, else XLA.

    Equal configs give the same object.
    """
    if config is None:
        return _in_use.get() or _from_environment()
    if isinstance(config, str) and config in _backends:
        return _backends[config]
    if isinstance(config, Backend):
        return config
    parsed = parse_config(config)
    with _creating:
        key = repr(parsed)
        if key not in _backends:
            _backends[key] = create_backend(parsed)
        if isinstance(config, str):
            _backends[config] = _backends[key]
        return _backends[key]


@contextmanager
def use_backend(config: BackendLike) -> Iterator[Backend]:
    """Makes `config` the backend inside a `with` block, for this thread or asyncio task alone."""
    backend = get_backend(config)
    token = _in_use.set(backend)
    try:
        yield backend
    finally:
        _in_use.reset(token)


def _from_environment() -> Backend:
    config = os.environ.get(ENVIRONMENT_VARIABLE, "").strip()
    try:
        return get_backend(config or DEFAULT_CONFIG)
    except ConfigError as error:
        if not config:
            raise
        raise ConfigError(f"{ENVIRONMENT_VARIABLE}={config}: {error}") from error.__cause__
