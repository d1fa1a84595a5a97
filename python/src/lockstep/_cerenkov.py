"""Cerenkov light."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, SupportsFloat, SupportsIndex

from . import _structs as c
from ._arguments import Input, Inputs, real, reals, text
from ._device import Device
from ._errors import InputError
from ._library import library
from ._source import Photons, Source


@dataclass(frozen=True)
class Track:
    """A straight track at constant speed. Its photons number the Frank-Tamm mean, rounded.

    charge is in units of e. band is the shortest and longest wavelength: by default the part of the
    table from 60 to 820 nm.
    """

    beta: SupportsFloat
    length: SupportsFloat
    charge: SupportsFloat = 1
    pos: Iterable[SupportsFloat] = (0, 0, 0)
    dir: Iterable[SupportsFloat] = (0, 0, 1)
    time: SupportsFloat = 0
    band: Iterable[SupportsFloat] = (0, 0)


def _struct_of(track: Track) -> c.Track:
    if not isinstance(track, Track):
        raise TypeError(f"track: {track!r:.40} is not a lockstep.Track")
    direction = reals("dir", track.dir, 3)
    if track.charge == 0:
        raise InputError("charge: a neutral particle makes no Cerenkov light")
    if not any(direction):
        raise InputError("dir: (0, 0, 0) is not a direction")
    return c.Track(
        beta=real("beta", track.beta),
        length=real("length", track.length),
        charge=real("charge", track.charge),
        pos=reals("pos", track.pos, 3),
        dir=direction,
        time=real("time", track.time),
        band=reals("band", track.band, 2),
    )


class Cerenkov(Source):
    """Cerenkov gensteps that are checked and uploaded once, for many calls or for batches. See cerenkov()."""

    def __init__(
        self,
        gensteps: Input | None = None,
        *,
        track: Track | None = None,
        bnd: Input | None = None,
        domain: Iterable[SupportsFloat] | None = None,
        rindex: Input | None = None,
        unit: str | None = None,
        material: str | None = None,
        lookup: Literal["exact", "texture"] = "exact",
        skip_other: bool = False,
        device: Device | str = "auto",
    ) -> None:
        inputs = Inputs()
        setup = c.CerenkovSetup(
            gensteps=inputs.array("gensteps", gensteps),
            track=c.Track() if track is None else _struct_of(track),
            media=inputs.media(bnd, domain, rindex, unit, material),
            lookup=text("lookup", lookup),
            skip_other=bool(skip_other),
        )
        super().__init__(device, inputs, lambda on, token, new: library().lockstep_cerenkov_open(on, setup, token, new))


def cerenkov(
    gensteps: Input | None = None,
    *,
    track: Track | None = None,
    seed: SupportsIndex = 0,
    offset: SupportsIndex = 0,
    event: SupportsIndex = 0,
    first: SupportsIndex = 0,
    count: SupportsIndex | None = None,
    bnd: Input | None = None,
    domain: Iterable[SupportsFloat] | None = None,
    rindex: Input | None = None,
    unit: str | None = None,
    material: str | None = None,
    lookup: Literal["exact", "texture"] = "exact",
    skip_other: bool = False,
    device: Device | str = "auto",
) -> Photons:
    """Makes Cerenkov photons as a plain CUDA kernel does, as float32 of shape (n, 4, 4).

    Give gensteps, with bnd or rindex; or a Track, with rindex. lookup reads the refractive index as
    Simphony does ("exact") or as Opticks does ("texture"). skip_other passes over gensteps of other
    gentypes, and the photons keep their ids. The other arguments are those of event(), which has the
    bits of a saved event.
    """
    with Cerenkov(
        gensteps,
        track=track,
        bnd=bnd,
        domain=domain,
        rindex=rindex,
        unit=unit,
        material=material,
        lookup=lookup,
        skip_other=skip_other,
        device=device,
    ) as source:
        return source.generate(seed=seed, offset=offset, event=event, first=first, count=count)
