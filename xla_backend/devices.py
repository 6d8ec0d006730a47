"""Finds the device that a config names."""

from typing import Any

import jax

import compute_api as ca

_PLATFORMS = ("cpu", "cuda", "rocm", "tpu")


def find_device(name: str) -> Any:
    """The JAX device for `platform` or `platform:index`."""
    platform, _, index = name.partition(":")
    devices = _devices_of(platform) if platform in _PLATFORMS else []
    if (index or "0") not in map(str, range(len(devices))):
        problem = "is not available here" if platform in _PLATFORMS else "is unknown"
        raise ca.ConfigError(
            f"the device {name!r} {problem}; expected one of {', '.join(device_names())}"
        )
    return devices[int(index or 0)]


def device_names() -> list[str]:
    """Each device that a config can name."""
    return [
        f"{platform}:{index}" if index else platform
        for platform in _PLATFORMS
        for index in range(len(_devices_of(platform)))
    ]


def _devices_of(platform: str) -> list[Any]:
    try:
        return list(jax.local_devices(backend=platform))
    except RuntimeError:
        return []
