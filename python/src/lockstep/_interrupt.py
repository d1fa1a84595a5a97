"""Lets Ctrl-C stop a call. Python handles signals only in its main thread, and not while that is in C."""

import threading
from collections.abc import Callable
from concurrent import futures
from typing import TypeVar

from ._library import Handle, library

T = TypeVar("T")

# A call that moves fewer bytes is over before anyone could want to stop it.
_LONG_BYTES = 4 << 20
# A signal may go to another thread, which does not wake a wait.
_POLL_SECONDS = 0.05
# A call takes longer to stop only while it is setting up, when it writes none of the caller's memory.
_STOP_SECONDS = 1.0


def interruptibly(size: float, call: Callable[[Handle | None], T]) -> T:
    """Gives call(token). If that moves many bytes it runs in another thread, and an exception here cancels it."""
    if size < _LONG_BYTES or threading.current_thread() is not threading.main_thread():
        return call(None)
    token = Handle(library().lockstep_token_open, library().lockstep_token_close)
    outcome: futures.Future[T] = futures.Future()

    def run(outcome: futures.Future[T]) -> None:
        try:
            outcome.set_result(call(token))
        except BaseException as error:
            outcome.set_exception(error)
            del outcome  # as below

    try:
        threading.Thread(target=run, args=[outcome], name="lockstep", daemon=True).start()
        while not outcome.done():
            futures.wait([outcome], _POLL_SECONDS)
    except BaseException:
        library().lockstep_cancel(token)
        futures.wait([outcome], _STOP_SECONDS)
        raise
    try:
        return outcome.result()
    finally:
        del outcome  # or else it, its exception and this frame would keep one another, and the call's arrays
