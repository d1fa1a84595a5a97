"""What the sources of photons share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from ctypes import c_uint64, c_void_p
from typing import SupportsIndex, TypeAlias, TypeVar

import numpy as np
import numpy.typing as npt

from . import _structs as c
from ._arguments import Inputs, integer
from ._device import Device, handle_of
from ._errors import InputError, warn
from ._interrupt import interruptibly
from ._library import Handle, library

Photons: TypeAlias = npt.NDArray[np.float32]
# Takes a device, a token and the place for a new handle.
Opener: TypeAlias = Callable[[Handle, Handle | None, c_void_p], int]
AnySource = TypeVar("AnySource", bound="Source")


class Source:
    """Checked gensteps and their tables on a device: an Event, a Torch or a Cerenkov.

    Photon id draws from the Philox stream (seed, subsequence id, offset + 100000 * event). So any
    window of ids, or any batches, give the bytes of the whole. Many threads may use one source.
    """

    def __init__(self, device: Device | str, inputs: Inputs, open_it: Opener) -> None:
        self._device = handle_of(device)  # which must outlive the source
        close_it = library().lockstep_source_close
        self._handle = inputs.call(lambda token: Handle(open_it, close_it, self._device, token))
        self._defaults = c.Options()
        library().lockstep_source_options(self._handle, self._defaults)
        for warning in self._handle.text(library().lockstep_source_warnings).splitlines():
            warn(warning)

    @property
    def ids(self) -> int:
        """The number of photon ids, which run from 0."""
        return int(self._defaults.count)

    def generate(
        self,
        *,
        seed: SupportsIndex = 0,
        offset: SupportsIndex = 0,
        event: SupportsIndex | None = None,
        first: SupportsIndex = 0,
        count: SupportsIndex | None = None,
        out: Photons | None = None,
    ) -> Photons:
        """Returns the photons of count ids from first, by default all, as float32 of shape (n, 4, 4).

        They are written to out if it is given, which may be a numpy.memmap. event is by default the source's own.
        """
        return self._write(self._window(seed, offset, event, first, count), out)

    def batches(
        self,
        size: SupportsIndex = 1 << 19,
        *,
        seed: SupportsIndex = 0,
        offset: SupportsIndex = 0,
        event: SupportsIndex | None = None,
        first: SupportsIndex = 0,
        count: SupportsIndex | None = None,
    ) -> Iterator[Photons]:
        """Yields the photons of generate(), size ids at a time. Each batch is a new array, which may be kept."""
        size = integer("size", size, 1)
        window = self._window(seed, offset, event, first, count)
        self._count(window)  # to refuse it now
        end = window.first + window.count
        parts = (
            c.Options(window.seed, window.offset, window.event, start, min(size, end - start))
            for start in range(window.first, end, size)
        )
        return (self._write(part, None) for part in parts if self._count(part) > 0)

    def close(self) -> None:
        """Frees its memory on the device. So does dropping it."""
        self._handle.close()

    def __enter__(self: AnySource) -> AnySource:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _window(
        self,
        seed: SupportsIndex,
        offset: SupportsIndex,
        event: SupportsIndex | None,
        first: SupportsIndex,
        count: SupportsIndex | None,
    ) -> c.Options:
        """Here a count of 0 means none."""
        first = integer("first", first, 0, self.ids + 1)
        return c.Options(
            integer("seed", seed),
            integer("offset", offset),
            self._defaults.event if event is None else integer("event", event),
            first,
            self.ids - first if count is None else integer("count", count),
        )

    def _count(self, window: c.Options) -> int:
        photons = c_uint64()
        library().lockstep_source_count(self._handle, window, photons)
        return photons.value if window.count > 0 else 0

    def _write(self, window: c.Options, out: Photons | None) -> Photons:
        n = self._count(window)
        photons = np.empty((n, 4, 4), np.float32) if out is None else _checked(out, n)
        exhausted = c_uint64()

        def write(token: Handle | None) -> None:
            library().lockstep_source_generate(self._handle, window, token, photons.ctypes.data, n, exhausted)

        if n > 0:
            interruptibly(photons.nbytes, write)
        if exhausted.value > 0:
            warn(
                f"{exhausted.value} of {n} photons used up their 100 tries; "
                "as in Opticks they keep the last one, and may not be physical"
            )
        return photons


def _checked(out: Photons, n: SupportsIndex) -> Photons:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out: a {type(out).__name__} is not a numpy array")
    if out.dtype != np.float32 or out.shape != (n, 4, 4):
        raise InputError(f"out: it is {out.dtype} of shape {out.shape}, but the photons are float32 of {(n, 4, 4)}")
    if not (out.flags.c_contiguous and out.flags.writeable):
        raise InputError("out: it must be writeable, and contiguous in C order")
    return out
