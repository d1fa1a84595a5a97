"""The structs of lockstep.h. A test holds their layouts to that header."""

from ctypes import (
    POINTER,
    Structure,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int64,
    c_size_t,
    c_ubyte,
    c_uint64,
    c_void_p,
)

MAX_AXES = 16


class DeviceInfo(Structure):
    _fields_ = [
        ("name", c_char * 32),
        ("model", c_char * 256),
        ("driver", c_char * 128),
        ("fallback", c_char * 512),
        ("units", c_uint64),
        ("memory", c_uint64),
    ]


class Array(Structure):
    _fields_ = [
        ("path", c_char_p),
        ("data", c_void_p),
        ("dtype", c_char_p),
        ("ndim", c_size_t),
        ("shape", c_uint64 * MAX_AXES),
    ]


class Media(Structure):
    _fields_ = [
        ("bnd", Array),
        ("domain_low", c_float),
        ("domain_step", c_float),
        ("rindex", Array),
        ("unit", c_char_p),
        ("material", c_char_p),
    ]


class Track(Structure):
    _fields_ = [
        ("beta", c_double),
        ("length", c_double),
        ("charge", c_double),
        ("pos", c_double * 3),
        ("dir", c_double * 3),
        ("time", c_double),
        ("band", c_double * 2),
    ]


class CerenkovSetup(Structure):
    _fields_ = [
        ("gensteps", Array),
        ("track", Track),
        ("media", Media),
        ("lookup", c_char_p),
        ("skip_other", c_int),
    ]


class EventSetup(Structure):
    _fields_ = [
        ("gensteps", Array),
        ("program", c_char_p),
        ("event", c_uint64),
        ("has_event", c_int),
        ("geom", c_char_p),
        ("media", Media),
        ("icdf", Array),
        ("hd_factor", c_int),
        ("has_hd_factor", c_int),
        ("inphoton", Array),
    ]


class Options(Structure):
    _fields_ = [
        ("seed", c_uint64),
        ("offset", c_uint64),
        ("event", c_uint64),
        ("first", c_uint64),
        ("count", c_uint64),
    ]


class RandOptions(Structure):
    _fields_ = [
        ("generator", c_char_p),
        ("dist", c_char_p),
        ("seed", c_uint64),
        ("subsequence", c_uint64),
        ("offset", c_uint64),
        ("streams", c_uint64),
        ("length", c_uint64),
        ("host_order", c_int),
        ("first", c_uint64),
        ("count", c_uint64),
    ]


class PytorchCall(Structure):
    _fields_ = [
        ("name", c_char_p),
        ("dtype", c_char_p),
        ("count", c_uint64),
        ("a", c_double),
        ("b", c_double),
        ("low", c_int64),
        ("high", c_int64),
    ]


class DiffOptions(Structure):
    _fields_ = [
        ("ulp", c_uint64),
        ("abs", c_double),
        ("tolerant", c_int),
        ("stat", c_int),
        ("plain", c_int),
        ("by_index", c_int),
        ("ids", c_int),
        ("has_step", c_int),
        ("step", c_uint64),
        ("ignore", c_char_p),
    ]


class NamedArray(Structure):
    _fields_ = [
        ("name", c_char_p),
        ("array", Array),
    ]


class Compared(Structure):
    _fields_ = [
        ("array", Array),
        ("set", POINTER(NamedArray)),
        ("count", c_size_t),
    ]


class Comparison(Structure):
    _fields_ = [
        ("a", Compared),
        ("b", Compared),
        ("options", DiffOptions),
        ("rel", c_double),
        ("has_rel", c_int),
        ("any_count", c_int),
    ]


class Accumulator(Structure):
    _fields_ = [
        ("bytes", c_ubyte * 294),
    ]
