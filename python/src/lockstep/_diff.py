"""Comparing arrays and files."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NoReturn, SupportsFloat, SupportsIndex

from . import _structs as c
from ._arguments import integer, real, text
from ._compared import Compared, Reader
from ._errors import InputError, warn
from ._library import Handle, library


@dataclass(frozen=True)
class Report:
    """What diff() has found. Print it to read it.

    verdict is "equal", "within tolerance", "compatible", "inconclusive" or "different". details is
    the JSON report of the command `lockstep diff`, with the first difference and each field's counts.
    """

    verdict: str
    text: str = field(repr=False)
    details: dict[str, Any] = field(repr=False)

    @property
    def passed(self) -> bool:
        """Whether the verdict is one of the first three."""
        return self.verdict not in ("inconclusive", "different")

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> NoReturn:
        raise TypeError("the truth of a report could mean either outcome: use its passed or its verdict")


def diff(
    a: Compared,
    b: Compared,
    *,
    ulp: SupportsIndex | None = None,
    abs: SupportsFloat | None = None,
    rel: SupportsFloat | None = None,
    stat: bool = False,
    any_count: bool = False,
    plain: bool = False,
    step: SupportsIndex | None = None,
    by_index: bool = False,
    ids: bool = False,
    ignore: str | Iterable[str] = (),
    dtype: object = None,
    shape: SupportsIndex | Iterable[SupportsIndex] | None = None,
) -> Report:
    """Compares two arrays, or two sets of named arrays, bit for bit unless told otherwise.

    An array is whatever numpy or DLPack can give, such as a tensor on a GPU, or the path of a .npy, of photon
    text or of a raw dump. A set is a dict or a tuple of arrays, which may be nested, or the path of an .npz,
    of a .safetensors or of a folder of .npy.

    Args:
        ulp, abs, rel: floats pass that are within ulp, or have |a - b| <= abs + rel * |b| as in numpy.isclose.
            So do zeros of either sign and any two NaNs. Integers must be equal all the same.
        stat: compares each field's distribution instead, so seeds may differ.
        any_count: with stat, lets the numbers of photons differ by more than chance.
        plain: reads photons as numbers.
        step: the one to take of an input of shape (n, steps, 4, 4), such as a record.npy.
        by_index: looks for each photon of the shorter input in the longer.
        ids: reports a photon by its index, not by its row.
        ignore: arrays or fields to leave out, such as "*.bias" or ["flag", "pos[2]"].
        dtype, shape: those of a raw dump. One length may be -1. By default the shape is that of the other input.
    """
    if shape is not None and dtype is None:
        raise InputError("shape is for a raw dump, which needs a dtype too")
    if dtype is not None and not any(isinstance(side, str | os.PathLike) for side in (a, b)):
        raise InputError("dtype is for a raw dump, but neither input is a path")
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
    reader = Reader(dtype, shape)
    comparison = c.Comparison(
        *reader.both(a, b),
        options,
        rel=0 if rel is None else real("rel", rel),
        has_rel=rel is not None,
        any_count=bool(any_count),
    )
    report = reader.inputs.call(
        lambda token: Handle(library().lockstep_compare, library().lockstep_report_close, comparison, token)
    )
    details = json.loads(report.text(library().lockstep_report_json))
    for warning in details["warnings"]:
        warn(warning)
    return Report(details["verdict"], report.text(library().lockstep_report_text).rstrip(), details)
