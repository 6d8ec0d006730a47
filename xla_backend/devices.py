"""Finds the device that a config names."""

from importlib.util import find_spec
from typing import Any

import jax

import compute_api as ca
from compute_api.extras import install_command

_PLATFORMS = ("cpu", "cuda", "rocm", "tpu")
_CUDA_PLUGINS = ("jax_cuda12_plugin", "jax_cuda13_plugin")


def find_device(name: str) -> Any:
    """The JAX device for `platform` or `platform:index`."""
    platform, _, index = name.partition(":")
    devices = _devices_of(platform) if platform in _PLATFORMS else []
    if (index or "0") not in map(str, range(len(devices))):
        problem = "is not available here" if platform in _PLATFORMS else "is unknown"
        message = f"the device {name!r} {problem}; expected one of {', '.join(device_names())}"
        if platform not in _PLATFORMS:
            message += f" (the platforms that may have devices are {', '.join(_PLATFORMS)})"
        elif platform == "cuda" and not devices and not any(map(find_spec, _CUDA_PLUGINS)):
            message += f", or install the extra 'cuda' with: {install_command('cuda')}"
        raise ca.ConfigError(message)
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
