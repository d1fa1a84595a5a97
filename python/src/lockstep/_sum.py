"""Exact sums."""

from __future__ import annotations

import ctypes

from . import _structs as c
from ._arguments import Input, Inputs
from ._device import Device, handle_of
from ._errors import InputError
from ._library import library


class Accumulator:
    """An unrounded sum and a count, for batches or for many tasks. No order or split of the values changes it.

    bytes(a) can be saved, and Accumulator(data) reads that back, as Go and C do. It can also be pickled.
    Many threads may use one.
    """

    def __init__(self, data: bytes | None = None) -> None:
        self._state = c.Accumulator()
        if data is None:
            return
        if len(data) != ctypes.sizeof(self._state) or not any(data):
            raise InputError(f"accumulator: these {len(data)} bytes are not the {ctypes.sizeof(self._state)} of one")
        library().lockstep_accumulator_merge(self._state, c.Accumulator.from_buffer_copy(data))

    def add(self, values: Input, *, device: Device | str = "auto") -> None:
        """Adds an array or a .npy file of float32 or float64."""
        inputs, part, on = Inputs(), c.Accumulator(), handle_of(device)
        array = inputs.array("values", values)
        inputs.call(lambda token: library().lockstep_accumulate(on, array, token, part))
        library().lockstep_accumulator_merge(self._state, part)

    def merge(self, other: Accumulator) -> None:
        """Adds all that another holds."""
        if not isinstance(other, Accumulator):
            raise TypeError(f"a {type(other).__name__} is not an Accumulator")
        library().lockstep_accumulator_merge(self._state, other._state)

    @property
    def sum(self) -> float:
        """The exact sum, rounded once."""
        return self._read()[0]

    @property
    def mean(self) -> float:
        """The exact mean, rounded once. That of nothing is NaN."""
        return self._read()[1]

    @property
    def count(self) -> int:
        """The number of values."""
        return self._read()[2]

    def __bytes__(self) -> bytes:
        saved = c.Accumulator()
        library().lockstep_accumulator_merge(saved, self._state)  # which gives an empty one its header too
        return bytes(saved)

    def __reduce__(self) -> tuple[type[Accumulator], tuple[bytes]]:
        return Accumulator, (bytes(self),)

    def _read(self) -> tuple[float, float, int]:
        total, mean, count = ctypes.c_double(), ctypes.c_double(), ctypes.c_uint64()
        library().lockstep_accumulator_read(self._state, total, mean, count)
        return total.value, mean.value, count.value


def sum(values: Input, *, device: Device | str = "auto") -> float:
    """The exact sum of an array or a .npy file of float32 or float64, rounded once, so it depends on no order."""
    total = Accumulator()
    total.add(values, device=device)
    return total.sum
