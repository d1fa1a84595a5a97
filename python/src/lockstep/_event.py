"""Whole events of Simphony and Opticks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, SupportsFloat, SupportsIndex

from . import _structs as c
from ._arguments import Input, Inputs, PathLike, integer, text
from ._device import Device
from ._library import library
from ._source import Photons, Source


class Event(Source):
    """An event that is checked and uploaded once. See event(), whose seed and window go to generate() here."""

    def __init__(
        self,
        gensteps: Input,
        *,
        program: Literal["simphony", "opticks"] = "simphony",
        event: SupportsIndex | None = None,
        geom: PathLike | None = None,
        bnd: Input | None = None,
        domain: Iterable[SupportsFloat] | None = None,
        rindex: Input | None = None,
        unit: str | None = None,
        material: str | None = None,
        icdf: Input | None = None,
        hd_factor: SupportsIndex | None = None,
        inphoton: Input | None = None,
        device: Device | str = "auto",
    ) -> None:
        inputs = Inputs()
        setup = c.EventSetup(
            gensteps=inputs.array("gensteps", gensteps),
            program=text("program", program),
            geom=inputs.path("geom", geom),
            media=inputs.media(bnd, domain, rindex, unit, material),
            icdf=inputs.array("icdf", icdf),
            inphoton=inputs.array("inphoton", inphoton),
        )
        if event is not None:
            setup.has_event, setup.event = True, integer("event", event)
        if hd_factor is not None:
            setup.has_hd_factor, setup.hd_factor = True, integer("hd_factor", hd_factor, 0, 2**31)
        super().__init__(device, inputs, lambda on, token, new: library().lockstep_event_open(on, setup, token, new))


def event(
    gensteps: Input,
    *,
    program: Literal["simphony", "opticks"] = "simphony",
    seed: SupportsIndex = 0,
    offset: SupportsIndex = 0,
    event: SupportsIndex | None = None,
    first: SupportsIndex = 0,
    count: SupportsIndex | None = None,
    geom: PathLike | None = None,
    bnd: Input | None = None,
    domain: Iterable[SupportsFloat] | None = None,
    rindex: Input | None = None,
    unit: str | None = None,
    material: str | None = None,
    icdf: Input | None = None,
    hd_factor: SupportsIndex | None = None,
    inphoton: Input | None = None,
    device: Device | str = "auto",
) -> Photons:
    """Makes the photons that a simulation's GPU made, step 0 of its record.npy, as float32 of shape (n, 4, 4).

    Each input is a path, or an array in any order. A table is read only if some genstep uses it.

    Args:
        gensteps: float32 of shape (n, 6, 4), or an event's folder such as A003.
        program: "simphony" or "opticks", which round differently.
        seed, offset: those of the run.
        event: its number: by default the folder's, or else 0.
        first, count: a window of photon ids, by default all.
        geom: a geometry folder, which has bnd.npy and icdf.npy.
        bnd: the boundary table, for Cerenkov light.
        domain: its first wavelength and its step, if its meta file or its width does not say.
        rindex: instead of bnd, the refractive index of one material for every genstep.
        unit, material: for an rindex that names no unit, or has several materials.
        icdf: the emission table, for scintillation light.
        hd_factor: its magnification, 20, 10 or 0: by default 20, as in both programs.
        inphoton: the input photons, by default the folder's. An array is copied, and a file read as needed.
        device: a name or a Device. All give the same bits.
    """
    with Event(
        gensteps,
        program=program,
        event=event,
        geom=geom,
        bnd=bnd,
        domain=domain,
        rindex=rindex,
        unit=unit,
        material=material,
        icdf=icdf,
        hd_factor=hd_factor,
        inphoton=inphoton,
        device=device,
    ) as source:
        return source.generate(seed=seed, offset=offset, first=first, count=count)
