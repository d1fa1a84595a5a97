"""Times commands of lockstep as whole processes, for command.py and diff.py."""

import os
import subprocess
import sys
import time
from collections.abc import Callable

RUNS = 5


def in_a_child(prepare: Callable[[], None]) -> None:
    """Keeps this process small, since a child's peak of memory starts at its parent's."""
    if os.fork() == 0:
        prepare()
        os._exit(0)
    _, status = os.wait()
    if status != 0:
        sys.exit("the inputs could not be written, so nothing was timed")


def measure(command: list[str]) -> tuple[float, int]:
    """The seconds, and the peak of resident memory in MiB. A command that refuses its input takes for ever."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start if os.waitstatus_to_exitcode(status) in (0, 1) else float("inf")
    return seconds, usage.ru_maxrss // 1024


def print_best(programs: list[str], commands: list[str]) -> None:
    """Prints a row for each command, with each program's best run. The programs take turns."""
    width = max(map(len, commands))
    for command in commands:
        runs = [[measure([program, *command.split()]) for program in programs] for _ in range(RUNS)]
        best = [min(of_one) for of_one in zip(*runs, strict=True)]
        print(command.ljust(width), *(f"{seconds:7.3f} s {memory:4} MiB" for seconds, memory in best), flush=True)
