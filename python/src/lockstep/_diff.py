"""Comparing arrays and files."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NoReturn, SupportsFloat, SupportsIndex

from . import _structs as c
from ._arguments import Input, Inputs, integer, real, text
from ._errors import warn
from ._library import Handle, library


@dataclass(frozen=True)
class Report:
    """What diff() has found. Print it to read it.

    verdict is "equal", "within tolerance", "compatible" or "different". details is the JSON
    report of the command `lockstep diff`, with the first difference and each field's counts.
    """

    verdict: str
    text: str = field(repr=False)
    details: dict[str, Any] = field(repr=False)

    @property
    def passed(self) -> bool:
        """Whether the verdict is any but "different"."""
        return self.verdict != "different"

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> NoReturn:
        raise TypeError("the truth of a report could mean either outcome: use its passed or its verdict")


def diff(
    a: Input,
    b: Input,
    *,
    ulp: SupportsIndex | None = None,
    abs: SupportsFloat | None = None,
    stat: bool = False,
    plain: bool = False,
    step: SupportsIndex | None = None,
    by_index: bool = False,
    ids: bool = False,
    ignore: str | Iterable[str] = (),
) -> Report:
    """Compares two arrays, .npy files or photon texts of 4- or 8-byte numbers, bit for bit unless told otherwise.

    Args:
        ulp, abs: floats pass that are within either, as do zeros of either sign and any two NaNs.
        stat: compares each field's distribution instead, so lengths and seeds may differ.
        plain: reads floats of shape (n, 4, 4) as numbers, not as photons.
        step: the one to take of an input of shape (n, steps, 4, 4), such as a record.npy.
        by_index: looks for each photon of the shorter input in the longer.
        ids: reports a photon by its index, not by its row.
        ignore: fields to leave out, such as ["flag", "pos[2]"].
    """
    options = c.DiffOptions(
        ulp=0 if ulp is None else integer("ulp", ulp),
        abs=0 if abs is None else real("abs", abs),
        tolerant=ulp is not None or abs is not None,
        stat=bool(stat),
        plain=bool(plain),
        by_index=bool(by_index),
        ids=bool(ids),
        has_step=step is not None,
        step=0 if step is None else integer("step", step),
        ignore=text("ignore", (ignore if isinstance(ignore, str) else ",".join(ignore)) or None),
    )
    inputs = Inputs()
    sides = inputs.array("a", a), inputs.array("b", b)
    report = inputs.call(
        lambda token: Handle(library().lockstep_diff, library().lockstep_report_close, *sides, options, token)
    )
    details = json.loads(report.text(library().lockstep_report_json))
    for warning in details["warnings"]:
        warn(warning)
    return Report(details["verdict"], report.text(library().lockstep_report_text).rstrip(), details)
