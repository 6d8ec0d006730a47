"""Reads a backend config: `name[:device][,option=value...]`, or the same as a mapping."""

from collections.abc import Mapping
from typing import NamedTuple

from compute_api.errors import ConfigError

_FORM = "name[:device][,option=value...]"


class Config(NamedTuple):
    """A backend's name, device and options, with spaces and letter case evened out."""

    name: str
    device: str | None
    options: tuple[tuple[str, object], ...]

    def __str__(self) -> str:
        head = f"{self.name}:{self.device}" if self.device else self.name
        return ",".join([head, *(f"{key}={value}" for key, value in self.options)])


def parse_config(config: str | Mapping[str, object]) -> Config:
    """Parses a string, or a mapping with the keys `name`, `device` and those of the options.

    >>> print(parse_config(" XLA : CPU, Tune = off"))
    xla:cpu,tune=off
    >>> print(parse_config({"name": "xla", "device": "cuda", "tune": False}))
    xla:cuda,tune=False
    """
    if isinstance(config, str):
        return _parse_text(config)
    if not isinstance(config, Mapping):
        raise ConfigError(f"expected a config string, a mapping or a Backend, got {config!r}")
    settings = dict(_options([(str(key), value) for key, value in config.items()]))
    name, device = settings.pop("name", None), settings.pop("device", None)
    if not isinstance(name, str):
        raise ConfigError(f"a config mapping needs a string under 'name', got {dict(config)!r}")
    base = _parse_text(name)
    if device is not None:
        if not isinstance(device, str) or "," in device:
            raise ConfigError(f"'device' must be the name of a device, got {device!r}")
        head = ":".join(filter(None, [base.name, base.device, device]))
        base = base._replace(device=_parse_text(head).device)
    return base._replace(options=_options([*base.options, *settings.items()]))


def _parse_text(text: str) -> Config:
    head, *settings = text.split(",")
    parts = [_name(part) for part in head.split(":")]
    if not all(parts):
        raise ConfigError(f"cannot read the config {text!r}; expected {_FORM}")
    options: list[tuple[str, object]] = []
    for setting in filter(str.strip, settings):
        key, _, value = setting.partition("=")
        if not (key.strip() and value.strip()):
            raise ConfigError(f"cannot read {setting.strip()!r} in {text!r}; expected option=value")
        options.append((key, value.strip()))
    return Config(parts[0], ":".join(parts[1:]) or None, _options(options))


def _name(text: str) -> str:
    # An import path is the one name whose letter case matters.
    return text.strip() if "." in text else text.strip().lower()


def _options(pairs: list[tuple[str, object]]) -> tuple[tuple[str, object], ...]:
    options: dict[str, object] = {}
    for key, value in ((key.strip().lower(), value) for key, value in pairs):
        if key in options:
            raise ConfigError(f"{key!r} is given twice: {options[key]!r} and {value!r}")
        options[key] = value
    return tuple(sorted(options.items()))
