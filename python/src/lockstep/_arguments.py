"""Turns arguments into C values. ctypes itself would wrap an integer, and cut a text at a NUL."""

import operator
import os
from collections.abc import Callable, Iterable
from typing import SupportsFloat, SupportsIndex, TypeAlias, TypeVar

import numpy as np
import numpy.typing as npt

from . import _structs as c
from ._errors import InputError
from ._interrupt import interruptibly
from ._library import Handle

T = TypeVar("T")
PathLike: TypeAlias = str | os.PathLike[str]
Input: TypeAlias = PathLike | npt.ArrayLike


def integer(name: str, value: SupportsIndex, low: int = 0, end: int = 2**64) -> int:
    """An integer in [low, end)."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name}: {value!r:.40} is not an integer") from None
    if not low <= number < end:
        raise InputError(f"{name}: {number} is not from {low} to {end - 1}")
    return number


def real(name: str, value: SupportsFloat) -> float:
    if not hasattr(value, "__float__"):  # float() would read a string too
        raise TypeError(f"{name}: {value!r:.40} is not a number")
    return float(value)


def reals(name: str, values: Iterable[SupportsFloat], length: int) -> tuple[float, ...]:
    numbers = tuple(real(name, value) for value in values) if isinstance(values, Iterable) else ()
    if len(numbers) != length:
        raise InputError(f"{name}: {values!r:.60} is not {length} numbers")
    return numbers


def text(name: str, value: PathLike | None) -> bytes | None:
    """A name or a path."""
    if value is None:
        return None
    try:
        encoded = os.fsencode(value)
    except TypeError:
        raise TypeError(f"{name}: {value!r:.40} is not a string or a path") from None
    if not encoded or b"\0" in encoded:
        raise InputError(f"{name}: {value!r:.60} is empty, or has a NUL")
    return encoded


def refuse_masked(name: str, value: object) -> None:
    # The first test spares a plain array the import of numpy.ma.
    if type(value) is not np.ndarray and isinstance(value, np.ma.MaskedArray):
        raise InputError(f"{name}: its mask would be ignored: give its compressed() or filled() values")


_NO_ARRAY = c.Array()
_DTYPES = {np.dtype(name): name.encode() for name in ("float32", "float64", "int32", "int64", "uint32", "uint64")}


def _converted(name: str, given: npt.NDArray[np.generic]) -> npt.NDArray[np.generic]:
    """A copy in C order, and in this machine's byte order."""
    native = given.dtype.newbyteorder("=")
    if native not in _DTYPES:
        raise InputError(f"{name}: dtype: {given.dtype!s:.40} is not one of {', '.join(map(str, _DTYPES))}")
    return given.astype(native, order="C")


class Inputs:
    """The files and arrays of one call."""

    def __init__(self) -> None:
        self._arrays: list[npt.NDArray[np.generic]] = []
        # The bytes that the call will read. A file counts as endless.
        self._size = 0.0

    def call(self, call: Callable[[Handle | None], T]) -> T:
        """Gives call(token), interruptibly. The call keeps the arrays, since it may outlast an interrupt."""
        return interruptibly(self._size, lambda token: (call(token), self._arrays)[0])

    def path(self, name: str, value: PathLike | None) -> bytes | None:
        if value is not None:
            self._size = float("inf")
        return text(name, value)

    def array(self, name: str, value: Input | None) -> c.Array:
        if value is None:
            return _NO_ARRAY
        if not isinstance(value, np.ndarray) and isinstance(value, str | os.PathLike):
            return c.Array(path=self.path(name, value))
        refuse_masked(name, value)
        given = np.asarray(value)
        if given.dtype not in _DTYPES:
            given = _converted(name, given)
        return self.memory(name, given, _DTYPES[given.dtype])

    def memory(self, name: str, array: npt.NDArray[np.generic], dtype: bytes) -> c.Array:
        """An array whose type the library calls dtype. It is copied unless it is in C order."""
        if array.ndim > c.MAX_AXES:
            raise InputError(f"{name}: it has {array.ndim} axes, and may have {c.MAX_AXES}")
        if not array.flags.c_contiguous:
            array = array.copy(order="C")
        self._arrays.append(array)
        self._size += array.nbytes
        return c.Array(None, array.ctypes.data, dtype, array.ndim, array.shape)

    def media(
        self,
        bnd: Input | None,
        domain: Iterable[SupportsFloat] | None,
        rindex: Input | None,
        unit: str | None,
        material: str | None,
    ) -> c.Media:
        low, step = (0, 0) if domain is None else reals("domain", domain, 2)
        return c.Media(
            self.array("bnd", bnd),
            low,
            step,
            self.array("rindex", rindex),
            text("unit", unit),
            text("material", material),
        )
