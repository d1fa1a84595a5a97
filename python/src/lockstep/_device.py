"""Devices."""

from __future__ import annotations

import functools
from ctypes import c_size_t
from dataclasses import dataclass

from . import _structs as c
from ._arguments import text
from ._library import Handle, library


@dataclass(frozen=True)
class DeviceInfo:
    """Describes a device. units are multiprocessors or cores, and fallback is why "auto" took no GPU."""

    name: str
    model: str
    driver: str
    fallback: str
    units: int
    memory: int


def _info(found: c.DeviceInfo) -> DeviceInfo:
    name, model, driver, fallback = (
        field.decode(errors="replace") for field in (found.name, found.model, found.driver, found.fallback)
    )
    return DeviceInfo(name, model, driver, fallback, found.units, found.memory)


def devices() -> list[DeviceInfo]:
    """Lists the GPUs and then the CPU's code paths, the fastest first."""
    count = c_size_t()
    library().lockstep_devices(None, 0, count)
    found = (c.DeviceInfo * count.value)()
    library().lockstep_devices(found, len(found), count)
    return [_info(each) for each in found[: count.value]]


class Device:
    """An open GPU or CPU: "auto", "cuda", "cuda:N", "cpu", or a path such as "cpu:portable".

    Any device= takes a name too, and that device then stays open. Open one yourself to see what
    "auto" takes, or to give its memory back with close() or a with block.
    """

    def __init__(self, name: str = "auto") -> None:
        self._handle = Handle(library().lockstep_device_open, library().lockstep_device_close, text("device", name))

    @property
    def info(self) -> DeviceInfo:
        """Which device this is."""
        found = c.DeviceInfo()
        library().lockstep_device_describe(self._handle, found)
        return _info(found)

    def close(self) -> None:
        """Frees its memory. Calls that are running on it fail."""
        self._handle.close()

    def __enter__(self) -> Device:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


_shared = functools.cache(Device)


def handle_of(device: Device | str) -> Handle:
    """The handle for a device= argument."""
    return (device if isinstance(device, Device) else _shared(device))._handle
