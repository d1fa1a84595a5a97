"""The inputs of diff(): files, arrays of any dtype from any library, and dicts of those."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
import numpy.typing as npt

from . import _dlpack
from . import _structs as c
from ._arguments import Input, Inputs, integer, refuse_masked, text
from ._errors import InputError

# A dict's keys and values are as varied as a program's outputs.
Compared: TypeAlias = Input | _dlpack.Producer | Mapping[Any, Any]

_MAX_DEPTH = 64
_ANY_LENGTH = 2**64 - 1
# PyTorch gives out only the memory of a tensor that needs no gradient and has no operation pending.
_TENSOR_STEPS = ("detach", "resolve_conj", "resolve_neg", "cpu")


@dataclass
class Reader:
    """Turns the two inputs into C's structs. The dtype and the shape are for raw dumps."""

    dtype: object = None
    shape: SupportsIndex | Iterable[SupportsIndex] | None = None
    inputs: Inputs = field(default_factory=Inputs)

    def both(self, a: Compared, b: Compared) -> tuple[c.Compared, c.Compared]:
        """A list of arrays is a set, as a model's outputs are, unless numpy can stack both sides without loss."""
        as_sets = any(_holds_arrays(side) and not _is_stack(side) for side in (a, b))
        return self._compared("a", a, as_sets), self._compared("b", b, as_sets)

    def _compared(self, name: str, value: Compared, as_set: bool) -> c.Compared:
        if isinstance(value, str | os.PathLike):
            return c.Compared(self._file(name, value))
        if not (as_set and _holds_arrays(value)):
            return c.Compared(self._array(name, value))
        members = [
            c.NamedArray(_encoded(name, key), self._array(f"{name}[{key}]", array))
            for key, array in _flattened(name, value)
        ]
        # One more, since even an empty set must not be null.
        return c.Compared(set=(c.NamedArray * (len(members) + 1))(*members), count=len(members))

    def _file(self, name: str, path: str | os.PathLike[str]) -> c.Array:
        array = c.Array(path=self.inputs.path(name, path))
        if self.dtype is not None:
            array.dtype = text("dtype", _spelled(self.dtype))
        if self.shape is not None:
            given = self.shape if isinstance(self.shape, Iterable) else [self.shape]
            lengths = [integer("shape", length, -1, 2**63) & _ANY_LENGTH for length in given]
            if len(lengths) > c.MAX_AXES:
                raise InputError(f"shape: it has {len(lengths)} axes, and may have {c.MAX_AXES}")
            array.ndim, array.shape = len(lengths), tuple(lengths)
        return array

    def _array(self, name: str, value: object) -> c.Array:
        if isinstance(value, os.PathLike):
            return c.Array(path=self.inputs.path(name, value))
        elements, type_name = _elements(name, value)
        return self.inputs.memory(name, elements, type_name.encode())


def _encoded(name: str, key: str) -> bytes:
    if "\0" in key:
        raise InputError(f"{name}: the key {key!r:.60} has a NUL")
    return key.encode(errors="backslashreplace")


def _flattened(name: str, value: object, keys: tuple[str, ...] = ()) -> Iterator[tuple[str, object]]:
    """Joins the keys of nested dicts with dots, as a state_dict does. A list of arrays is keyed by its indices."""
    if len(keys) > _MAX_DEPTH:
        raise InputError(f"{name}: it is nested more than {_MAX_DEPTH} deep")
    items: Iterable[tuple[object, object]]
    if isinstance(value, Mapping):
        items = value.items()
    elif isinstance(value, list | tuple) and _holds_arrays(value):
        items = enumerate(value)
    else:
        if value is not None:  # as an output that was not asked for is
            yield ".".join(keys), value
        return
    for key, item in items:
        yield from _flattened(name, item, (*keys, str(key)))


def _holds_arrays(value: object, depth: int = 0) -> bool:
    """Whether it is a dict, or a list that has more than numbers in it."""
    if not isinstance(value, list | tuple) or depth > _MAX_DEPTH:
        return isinstance(value, Mapping)
    return any(_is_array(item) or _holds_arrays(item, depth + 1) for item in value)


def _is_array(value: object) -> bool:
    return hasattr(value, "__dlpack__") and not isinstance(value, np.generic)


def _is_stack(value: object) -> bool:
    """Whether it is a list of numpy's arrays, of one dtype and one shape."""
    if not isinstance(value, list | tuple) or any(type(item) is not np.ndarray for item in value):
        return False
    return len({(item.dtype, item.shape) for item in value}) == 1


def _elements(name: str, value: object) -> tuple[npt.NDArray[np.generic], str]:
    """An array on the host, and the name of its type."""
    refuse_masked(name, value)
    for step in _TENSOR_STEPS:
        if callable(getattr(value, step, None)):
            value = getattr(value, step)()
    speaks_dlpack = hasattr(value, "__dlpack__")
    if not speaks_dlpack or hasattr(value, "__array__"):
        try:
            return _with_type_name(np.asarray(value))
        except TypeError:  # as for PyTorch's bfloat16, or an array of CuPy's
            if not speaks_dlpack:
                raise
    if not isinstance(value, _dlpack.Producer):
        raise TypeError(f"{name}: it has __dlpack__, but no __dlpack_device__")
    return _dlpack.read(name, value)


def _with_type_name(array: npt.NDArray[np.generic]) -> tuple[npt.NDArray[np.generic], str]:
    fields, names = array.dtype.fields, array.dtype.names
    if fields is None or names is None:
        return array, _spelled(array.dtype)
    offsets = [fields[name][1] for name in names]
    if offsets != sorted(offsets):  # a view of some fields in another order, which has no descr
        array = array.astype([(name, fields[name][0]) for name in names])
    return array, _spelled(array.dtype)


def _spelled(dtype: object) -> str:
    """A dtype as the library reads it."""
    if isinstance(dtype, str) or type(dtype).__module__ == "torch":
        return str(dtype)
    if not isinstance(dtype, np.dtype | type | list):
        raise TypeError(f"dtype: {dtype!r:.40} is not one")
    known = np.dtype(dtype)
    if known.names is not None:
        return repr(known.descr)
    return known.name if known.type.__module__.startswith("ml_dtypes") else known.str
