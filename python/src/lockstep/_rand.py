"""cuRAND's streams."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy as np
import numpy.typing as npt

from . import _structs as c
from ._arguments import integer, text
from ._device import Device, handle_of
from ._errors import InputError
from ._interrupt import interruptibly
from ._library import library

Values: TypeAlias = npt.NDArray[Any]  # the dtype depends on an argument's value

_DTYPES = {"uniform": "float32", "normal": "float32", "uniform64": "float64", "uint32": "uint32"}


class _Request:
    """The values of a call, counted along its rows."""

    def __init__(
        self,
        n: SupportsIndex,
        gen: str,
        dist: str,
        order: str,
        streams: SupportsIndex | None,
        seed: SupportsIndex,
        subsequence: SupportsIndex,
        offset: SupportsIndex,
        first: SupportsIndex,
        device: Device | str,
    ) -> None:
        if dist not in _DTYPES:
            raise InputError(f"dist: {dist!r:.40} is not one of {', '.join(_DTYPES)}")
        if order not in ("device", "host"):
            raise InputError(f"order: {order!r:.40} is not one of device, host")
        self._dtype = _DTYPES[dist]
        self._device = handle_of(device)
        self._options = c.RandOptions(
            generator=text("gen", gen),
            dist=dist.encode(),
            seed=integer("seed", seed),
            subsequence=integer("subsequence", subsequence),
            offset=integer("offset", offset),
            host_order=order == "host",
        )
        self._first = integer("first", first)
        self.count = integer("n", n, 0, 2**64 - self._first)
        if streams is not None:
            if first != 0:
                raise InputError("first goes with one stream: with streams, give a subsequence or an offset")
            self._options.streams, self._options.length = integer("streams", streams), self.count
            self.count = integer("streams * n", self._options.streams * self.count)

    def draw(self, start: int, count: SupportsIndex) -> Values:
        values = np.empty(count, self._dtype)
        options = c.RandOptions.from_buffer_copy(self._options)  # whose texts stay those of self._options
        options.first, options.count = self._first + start, count
        interruptibly(
            values.nbytes,
            lambda token: library().lockstep_rand(self._device, options, token, values.ctypes.data, values.nbytes),
        )
        return values


def rand(
    n: SupportsIndex,
    *,
    gen: Literal["philox", "xorwow"] = "philox",
    dist: Literal["uniform", "normal", "uniform64", "uint32"] = "uniform",
    order: Literal["device", "host"] = "device",
    streams: SupportsIndex | None = None,
    seed: SupportsIndex = 0,
    subsequence: SupportsIndex = 0,
    offset: SupportsIndex = 0,
    first: SupportsIndex = 0,
    device: Device | str = "auto",
) -> Values:
    """Makes cuRAND's numbers: the n draws after curand_init(seed, subsequence, offset).

    Args:
        gen: "philox" or "xorwow".
        dist: "uniform" or "normal" (float32), "uniform64" or "uint32". Uniforms lie in (0, 1].
        order: "device", or "host" for what curandGenerate and its kin give.
        streams: gives the shape (streams, n), whose row s is of subsequence + s.
        first: the values to pass over, such as those of earlier calls on a host generator.
    """
    request = _Request(n, gen, dist, order, streams, seed, subsequence, offset, first, device)
    values = request.draw(0, request.count)
    return values if streams is None else values.reshape(int(streams), int(n))


def rand_batches(
    n: SupportsIndex,
    size: SupportsIndex = 1 << 23,
    *,
    gen: Literal["philox", "xorwow"] = "philox",
    dist: Literal["uniform", "normal", "uniform64", "uint32"] = "uniform",
    order: Literal["device", "host"] = "device",
    streams: SupportsIndex | None = None,
    seed: SupportsIndex = 0,
    subsequence: SupportsIndex = 0,
    offset: SupportsIndex = 0,
    first: SupportsIndex = 0,
    device: Device | str = "auto",
) -> Iterator[Values]:
    """Yields the values of rand(), row after row, in new flat arrays of size values."""
    request = _Request(n, gen, dist, order, streams, seed, subsequence, offset, first, device)
    most = integer("size", size, 1)
    request.draw(0, min(request.count, 1))  # to refuse it now
    return (request.draw(start, min(most, request.count - start)) for start in range(0, request.count, most))
