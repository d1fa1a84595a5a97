"""Reads a DLPack tensor into numpy. numpy.from_dlpack itself takes neither bfloat16 nor a GPU's memory."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import POINTER, Structure, byref, c_int, c_int32, c_int64, c_size_t, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Protocol, runtime_checkable

import numpy as np
import numpy.typing as npt

from ._errors import InputError, UnavailableError


@runtime_checkable
class Producer(Protocol):
    """Any array that speaks DLPack."""

    __dlpack__: Callable[..., object]

    def __dlpack_device__(self) -> tuple[int, int]: ...


# The numbers and the layouts are those of dlpack.h.
_CPU, _CUDA, _CUDA_HOST, _CUDA_MANAGED = 1, 2, 3, 13
_LEGACY_STREAM = 1
_SIZED_TYPES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_BYTE_TYPES = {
    6: "bool",
    10: "float8_e4m3fn",
    11: "float8_e4m3fnuz",
    12: "float8_e5m2",
    13: "float8_e5m2fnuz",
    14: "float8_e8m0fnu",
}
# Where the tensor lies within a capsule's struct, by the capsule's name.
_TENSOR_OFFSETS = {b"dltensor": 0, b"dltensor_versioned": 32}


class _Tensor(Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),  # in elements; null means C order
        ("byte_offset", c_uint64),
    ]


# These have prototypes of their own, since other packages set those of ctypes.pythonapi.
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def read(name: str, producer: Producer) -> tuple[npt.NDArray[np.void], str]:
    """A copy of the elements as plain bytes, and the name of their type."""
    capsule = _export(producer)  # which keeps the memory, and frees it when it is dropped
    kind = _capsule_name(capsule)
    tensor = _Tensor.from_address(_capsule_pointer(capsule, kind) + _TENSOR_OFFSETS[kind])
    type_name, element = _type_name(name, tensor), np.dtype(f"V{tensor.bits // 8}")
    shape = tuple(tensor.shape[: tensor.ndim])
    if 0 in shape:
        return np.empty(shape, element), type_name
    strides = tensor.strides[: tensor.ndim] if tensor.strides else _c_strides(shape)
    # The product wraps round as it would in C, which CuPy's negative strides rely on.
    byte_strides = [c_int64(stride * element.itemsize).value for stride in strides]
    reaches = [(length - 1) * stride for length, stride in zip(shape, byte_strides, strict=True)]
    before = -sum(reach for reach in reaches if reach < 0)
    stretch = np.empty(sum(map(abs, reaches)) + element.itemsize, np.uint8)
    _copy(name, tensor, tensor.data + tensor.byte_offset - before, stretch)
    return np.ndarray(shape, element, stretch.data, before, byte_strides), type_name


def _export(producer: Producer) -> object:
    """Asks for the host's memory. A producer from before DLPack 1.0 cannot be asked, and gives its own."""
    try:
        return producer.__dlpack__(max_version=(1, 0), dl_device=(_CPU, 0))
    except (TypeError, BufferError):
        if producer.__dlpack_device__()[0] in (_CUDA, _CUDA_MANAGED):
            return producer.__dlpack__(stream=_LEGACY_STREAM)  # the one that cuMemcpyDtoH waits for
        return producer.__dlpack__()


def _type_name(name: str, tensor: _Tensor) -> str:
    if tensor.lanes == 1 and tensor.code in _SIZED_TYPES and tensor.bits % 8 == 0:
        return f"{_SIZED_TYPES[tensor.code]}{tensor.bits}"
    if tensor.lanes == 1 and tensor.code in _BYTE_TYPES and tensor.bits == 8:
        return _BYTE_TYPES[tensor.code]
    raise InputError(f"{name}: dtype: DLPack's type {tensor.code}, of {tensor.lanes} x {tensor.bits} bits, is not read")


def _c_strides(shape: tuple[int, ...]) -> list[int]:
    return [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]


def _copy(name: str, tensor: _Tensor, start: int, into: npt.NDArray[np.uint8]) -> None:
    if tensor.device_type in (_CPU, _CUDA_HOST):
        ctypes.memmove(into.ctypes.data, start, into.nbytes)
    elif tensor.device_type in (_CUDA, _CUDA_MANAGED):
        _copy_from_cuda(name, tensor.device_id, start, into)
    else:
        raise InputError(f"{name}: it is on a device of DLPack's type {tensor.device_type}: copy it to the host first")


def _copy_from_cuda(name: str, ordinal: int, start: int, into: npt.NDArray[np.uint8]) -> None:
    """Copies in the card's primary context, which the array libraries share, and leaves the thread's own as it was."""
    driver = ctypes.CDLL("libcuda.so.1")

    def call(function: str, *arguments: object) -> None:
        if status := getattr(driver, function)(*arguments):
            raise UnavailableError(f"{name}: it could not be copied from the GPU: {function} gave the error {status}")

    card, context = c_int(), c_void_p()
    call("cuDeviceGet", byref(card), ordinal)
    call("cuDevicePrimaryCtxRetain", byref(context), card)
    try:
        call("cuCtxPushCurrent_v2", context)
        try:
            call("cuMemcpyDtoH_v2", c_void_p(into.ctypes.data), c_uint64(start), c_size_t(into.nbytes))
        finally:
            call("cuCtxPopCurrent_v2", byref(context))
    finally:
        call("cuDevicePrimaryCtxRelease_v2", card)
