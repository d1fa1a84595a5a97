"""A comparison for tests."""

from __future__ import annotations

from collections.abc import Iterable
from typing import SupportsFloat, SupportsIndex

from ._compared import Compared
from ._diff import diff

__all__ = ["assert_same"]


def assert_same(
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
) -> None:
    """Raises an AssertionError with the report of lockstep.diff, which takes the same arguments, unless that passes."""
    __tracebackhide__ = True  # so that pytest shows the caller's line
    report = diff(
        a,
        b,
        ulp=ulp,
        abs=abs,
        rel=rel,
        stat=stat,
        any_count=any_count,
        plain=plain,
        step=step,
        by_index=by_index,
        ids=ids,
        ignore=ignore,
        dtype=dtype,
        shape=shape,
    )
    if not report.passed:
        raise AssertionError(report.text)
