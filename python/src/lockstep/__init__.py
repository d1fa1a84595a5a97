"""Photons and random numbers with the same bits on a CUDA GPU and on a CPU.

event, torch and cerenkov make the photons of Opticks and Simphony; rand makes cuRAND's numbers, and
pytorch.Generator those of PyTorch; diff and testing.assert_same compare; sum is exact. Units are mm, ns and nm.

The library loads on first use. A process that is forked after that cannot use it.
"""

from . import pytorch, testing
from ._cerenkov import Cerenkov, Track, cerenkov
from ._device import Device, DeviceInfo, devices
from ._diff import Report, diff
from ._errors import (
    Error,
    ForkError,
    InputError,
    LockstepWarning,
    NotFoundError,
    NotModelledError,
    OutOfMemoryError,
    UnavailableError,
)
from ._event import Event, event
from ._fields import PHOTON, fields, ids
from ._library import version
from ._rand import rand, rand_batches
from ._source import Source
from ._sum import Accumulator, sum
from ._torch import Torch, torch

__all__ = [
    "PHOTON",
    "Accumulator",
    "Cerenkov",
    "Device",
    "DeviceInfo",
    "Error",
    "Event",
    "ForkError",
    "InputError",
    "LockstepWarning",
    "NotFoundError",
    "NotModelledError",
    "OutOfMemoryError",
    "Report",
    "Source",
    "Torch",
    "Track",
    "UnavailableError",
    "cerenkov",
    "devices",
    "diff",
    "event",
    "fields",
    "ids",
    "pytorch",
    "rand",
    "rand_batches",
    "sum",
    "testing",
    "torch",
    "version",
]
