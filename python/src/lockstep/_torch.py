"""Simphony's torch."""

from __future__ import annotations

from collections.abc import Iterable
from ctypes import c_char_p
from typing import SupportsFloat, SupportsIndex, TypeAlias

import numpy as np

from ._arguments import Inputs, PathLike, integer, real, text
from ._device import Device
from ._errors import InputError
from ._library import library
from ._source import Photons, Source

Setting: TypeAlias = str | SupportsFloat | Iterable[SupportsFloat]


class Torch(Source):
    """A torch, for many calls or for batches. See torch(), whose seed and window go to generate() here."""

    def __init__(
        self,
        n: SupportsIndex | None = None,
        *,
        config: PathLike | None = None,
        device: Device | str = "auto",
        **settings: Setting,
    ) -> None:
        if n is not None:
            if "numphoton" in settings:
                raise InputError("give either n or numphoton")
            settings["numphoton"] = integer("n", n)
        pairs = [text(key, part) for key, value in settings.items() for part in (key, _spelled(key, value))]
        inputs = Inputs()
        setup = inputs.path("config", config), (c_char_p * (len(pairs) + 1))(*pairs)
        super().__init__(device, inputs, lambda on, _, new: library().lockstep_torch_open(on, *setup, new))


def _spelled(key: str, value: Setting) -> str:
    """A setting as the command's flag would have it."""
    if isinstance(value, str | int | np.integer):
        return str(value)
    if isinstance(value, Iterable):
        return ",".join(repr(real(key, each)) for each in value)
    return repr(real(key, value))


def torch(
    n: SupportsIndex | None = None,
    *,
    config: PathLike | None = None,
    seed: SupportsIndex = 0,
    offset: SupportsIndex = 0,
    event: SupportsIndex = 0,
    first: SupportsIndex = 0,
    count: SupportsIndex | None = None,
    device: Device | str = "auto",
    **settings: Setting,
) -> Photons:
    """Makes the n photons of Simphony's torch, as a plain CUDA kernel does, as float32 of shape (n, 4, 4).

    The torch has Simphony's defaults, then the settings of its JSON config, then those given here:
    type ("disc", "line", "point", "circle", "rectangle", "sphere" or "sphere_marsaglia"), pos, time, mom,
    wavelength, zenith, azimuth, radius and distance. seed, offset, event, first and count are as
    for Source.generate.
    """
    with Torch(n, config=config, device=device, **settings) as source:
        return source.generate(seed=seed, offset=offset, event=event, first=first, count=count)
