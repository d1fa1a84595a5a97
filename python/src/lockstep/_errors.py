"""The exceptions and the warning."""

import inspect
import warnings


class Error(Exception):
    """Any failure that lockstep reports."""


class InputError(Error, ValueError):
    """A bad argument, array or file, or the use of something that is closed."""


class NotFoundError(Error, FileNotFoundError):
    """A file does not exist."""


class NotModelledError(InputError):
    """A call of PyTorch's that has no model."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the device has too little memory."""


class UnavailableError(Error, RuntimeError):
    """There is no such GPU, driver or instruction set here."""


class ForkError(Error, RuntimeError):
    """This process was forked after the library was loaded."""


class LockstepWarning(UserWarning):
    """Something in a result is likely to surprise."""


# By the statuses of lockstep.h.
ERRORS: dict[int, type[Error]] = {
    1: InputError,
    2: NotFoundError,
    3: InputError,
    4: OutOfMemoryError,
    5: UnavailableError,
    7: ForkError,
    9: NotModelledError,
}


def warn(message: str) -> None:
    """Warns at the nearest line outside this package."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith("lockstep."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, LockstepWarning, stacklevel=level)
