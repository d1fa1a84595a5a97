"""liblockstep, through ctypes."""

import ctypes
import functools
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

from . import _structs as c
from ._errors import ERRORS, Error

# The parameters of each function that gives a status.
SIGNATURES: dict[str, list[type]] = {
    "lockstep_token_open": [POINTER(c_void_p)],
    "lockstep_cancel": [c_void_p],
    "lockstep_token_close": [c_void_p],
    "lockstep_devices": [POINTER(c.DeviceInfo), c_size_t, POINTER(c_size_t)],
    "lockstep_device_open": [c_char_p, POINTER(c_void_p)],
    "lockstep_device_describe": [c_void_p, POINTER(c.DeviceInfo)],
    "lockstep_device_close": [c_void_p],
    "lockstep_torch_open": [c_void_p, c_char_p, POINTER(c_char_p), POINTER(c_void_p)],
    "lockstep_cerenkov_open": [c_void_p, POINTER(c.CerenkovSetup), c_void_p, POINTER(c_void_p)],
    "lockstep_event_open": [c_void_p, POINTER(c.EventSetup), c_void_p, POINTER(c_void_p)],
    "lockstep_source_options": [c_void_p, POINTER(c.Options)],
    "lockstep_source_warnings": [c_void_p, c_char_p, c_size_t, POINTER(c_size_t)],
    "lockstep_source_count": [c_void_p, POINTER(c.Options), POINTER(c_uint64)],
    "lockstep_source_generate": [c_void_p, POINTER(c.Options), c_void_p, c_void_p, c_size_t, POINTER(c_uint64)],
    "lockstep_source_close": [c_void_p],
    "lockstep_rand": [c_void_p, POINTER(c.RandOptions), c_void_p, c_void_p, c_size_t],
    "lockstep_pytorch_open": [c_uint64, c_char_p, c_uint64, POINTER(c_void_p)],
    "lockstep_pytorch_get_offset": [c_void_p, POINTER(c_uint64)],
    "lockstep_pytorch_set_offset": [c_void_p, c_uint64],
    "lockstep_pytorch_generate": [c_void_p, c_void_p, POINTER(c.PytorchCall), c_void_p, c_void_p, c_size_t],
    "lockstep_pytorch_size": [c_void_p, POINTER(c.PytorchCall), POINTER(c_size_t)],
    "lockstep_pytorch_close": [c_void_p],
    "lockstep_diff": [POINTER(c.Array), POINTER(c.Array), POINTER(c.DiffOptions), c_void_p, POINTER(c_void_p)],
    "lockstep_compare": [POINTER(c.Comparison), c_void_p, POINTER(c_void_p)],
    "lockstep_report_verdict": [c_void_p, POINTER(c_int)],
    "lockstep_report_text": [c_void_p, c_char_p, c_size_t, POINTER(c_size_t)],
    "lockstep_report_json": [c_void_p, c_char_p, c_size_t, POINTER(c_size_t)],
    "lockstep_report_close": [c_void_p],
    "lockstep_sum": [c_void_p, POINTER(c.Array), c_void_p, POINTER(c_double)],
    "lockstep_accumulate": [c_void_p, POINTER(c.Array), c_void_p, POINTER(c.Accumulator)],
    "lockstep_accumulator_merge": [POINTER(c.Accumulator), POINTER(c.Accumulator)],
    "lockstep_accumulator_read": [POINTER(c.Accumulator), POINTER(c_double), POINTER(c_double), POINTER(c_uint64)],
}


@functools.cache
def library() -> ctypes.CDLL:
    """Loads the library, whose functions then raise an exception in place of a status."""
    loaded = ctypes.CDLL(str(Path(__file__).with_name("liblockstep.so")))
    loaded.lockstep_errmsg.restype = c_char_p
    loaded.lockstep_version.restype = c_char_p

    def check(status: int, *_: object) -> int:
        if status != 0:
            raise ERRORS.get(status, Error)(loaded.lockstep_errmsg().decode(errors="replace"))
        return status

    for name, parameters in SIGNATURES.items():
        function = getattr(loaded, name)
        function.argtypes = parameters
        function.errcheck = check
    return loaded


def version() -> str:
    """The library's version."""
    return str(library().lockstep_version().decode())


class Handle:
    """One of the library's, which is closed when it is dropped. ctypes takes it as an argument."""

    def __init__(self, open_it: Callable[..., int], close_it: Callable[..., int], *arguments: object) -> None:
        self._as_parameter_ = c_void_p()
        # Of the threads that close it at once, only one can take this out of its list.
        self._closers: list[Callable[..., int]] = []
        open_it(*arguments, self._as_parameter_)
        self._closers.append(close_it)

    def close(self) -> None:
        try:
            close_it = self._closers.pop()
        except IndexError:
            return
        close_it(self._as_parameter_)

    def __del__(self) -> None:
        try:
            self.close()
        except Error:  # as in a forked child, where the handle means nothing
            pass

    def text(self, give: Callable[..., int]) -> str:
        """Calls a function that works like snprintf."""
        length = c_size_t()
        give(self, None, 0, length)
        if length.value == 0:
            return ""
        room = ctypes.create_string_buffer(length.value + 1)
        give(self, room, len(room), None)
        return room.value.decode(errors="replace")
