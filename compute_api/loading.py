"""Makes the backend that a parsed config describes."""

import importlib
import inspect
from collections.abc import Callable
from typing import Any

from compute_api.backend import Backend
from compute_api.config import Config
from compute_api.errors import ComputeError, ConfigError

ENTRY_POINT_GROUP = "compute_api.backends"

SWITCH = dict.fromkeys(["on", "true", "yes", "1"], True)
SWITCH |= dict.fromkeys(["off", "false", "no", "0"], False)


def installed_backends() -> dict[str, Callable[[], Any]]:
    """For the name of each installed backend, a function that imports its class or factory."""
    from importlib.metadata import entry_points  # Slow to import, and needed only here.

    points = entry_points(group=ENTRY_POINT_GROUP)
    return {point.name.lower(): point.load for point in sorted(points, key=lambda p: p.name)}


def create_backend(config: Config) -> Backend:
    """Calls the class or factory with `device=`, and the options as keyword-only arguments."""
    factory = _factory(config.name)
    try:
        parameters = dict(inspect.signature(factory).parameters)
    except ValueError:  # One that is written in C may have no signature, and so has no options.
        parameters = {}
    arguments = _arguments(config, list(parameters.values()))
    if config.device is not None and "device" in parameters:
        arguments["device"] = config.device
    try:
        backend = factory(**arguments)
    except ComputeError:
        raise
    except Exception as error:
        raise ConfigError(f"cannot start the backend {config}: {error!r}") from error
    if not isinstance(backend, Backend):
        raise ConfigError(f"{config.name} gave {backend!r:.60}; expected a compute_api.Backend")
    for required in ("name", "kernels"):
        if not hasattr(backend, required):
            raise ConfigError(f"the backend {config.name} must set the attribute {required!r}")
    if "device" not in parameters and config.device not in (None, backend.device):
        raise ConfigError(
            f"unknown device {config.device!r} for {config.name}; expected {backend.device}"
        )
    return backend


def _factory(name: str) -> Callable[..., object]:
    installed = {} if "." in name else installed_backends()
    if "." not in name and name not in installed:
        raise ConfigError(
            f"unknown backend {name!r}; expected one of {', '.join(installed)}, "
            "or an import path such as my_module.MyBackend"
        )
    module, _, attribute = name.rpartition(".")
    if attribute == "py":
        raise ConfigError(
            f"{name!r} is a file; expected an import path such as my_module.MyBackend"
        )
    try:
        factory = (
            getattr(importlib.import_module(module), attribute) if module else installed[name]()
        )
    except Exception as error:
        raise ConfigError(f"cannot import the backend {name!r}: {error!r}") from error
    if not callable(factory):
        raise ConfigError(f"{name} is {factory!r:.60}; expected a Backend class or a factory")
    return factory  # type: ignore[no-any-return]


def _arguments(config: Config, parameters: list[inspect.Parameter]) -> dict[str, object]:
    defaults = {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
    defaults.pop("device", None)
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    arguments = {}
    for key, value in config.options:
        if key not in defaults and (key == "device" or not takes_any):
            valid = f"expected one of {', '.join(defaults)}" if defaults else "it has no options"
            raise ConfigError(f"unknown option {key!r} for {config.name}; {valid}")
        arguments[key] = _like(defaults.get(key), key, value)
    return arguments


def _like(default: object, key: str, value: object) -> object:
    """`value`, as the type of the option's default."""
    if isinstance(default, bool):
        if (text := str(value).strip().lower()) not in SWITCH:
            raise ConfigError(f"the option {key} is {value!r}; expected on or off")
        return SWITCH[text]
    if isinstance(default, (int, float)):
        try:
            return type(default)(str(value))
        except ValueError:
            kind = "an integer" if isinstance(default, int) else "a number"
            raise ConfigError(f"the option {key} is {value!r}; expected {kind}") from None
    return value
