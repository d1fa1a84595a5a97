"""Times the package beside Go and PyTorch: python benchmark.py [DEVICE].

LOCKSTEP_GO_BENCH names the test binary of package storch, for Go's time. Run it under taskset for fewer cores.
"""

import importlib
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np

import lockstep

PHOTONS = 10_000_000
NORMALS = 100_000_000


def seconds(call: Callable[[], object], runs: int) -> float:
    """The median, after a warm-up. Each result is a new array, and is freed after it is timed."""
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        del result
    return statistics.median(times[1:])


def beside_go(device: str) -> None:
    ours = seconds(lambda: lockstep.torch(PHOTONS, device=device), 11)
    print(f"10 M photons: {ours * 1e3:.1f} ms")
    binary = os.environ.get("LOCKSTEP_GO_BENCH")
    if binary is None:
        print("  Go was not timed: LOCKSTEP_GO_BENCH is not set")
        return
    command = [binary, "-test.run=^$", f"-test.bench=TenMillion/{device}$", "-test.benchtime=4x", "-test.count=3"]
    report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    theirs = statistics.median(float(ns) for ns in re.findall(r"([\d.]+) ns/op", report)) / 1e9
    print(f"  from Go: {theirs * 1e3:.1f} ms, so ours is {ours / theirs:.2f} times that")


def small_calls(device: str) -> None:
    carrier = np.zeros((1, 6, 4), np.float32)
    carrier.view(np.uint32)[0, 0] = 14, 0, 0, 100
    scintillation = np.ones((1, 6, 4), np.float32)
    scintillation.view(np.uint32)[0, 0] = 16, 0, 0, 100
    icdf = np.full((3, 4096, 1), 420, np.float32)
    event = lockstep.Event(carrier, device=device)
    generator = lockstep.pytorch.Generator(1, gpu="H100", device=device)
    calls: dict[str, Callable[[], object]] = {
        "torch(100)": lambda: lockstep.torch(100, device=device),
        "event(gensteps), of 100 photons": lambda: lockstep.event(carrier, device=device),
        "event(gensteps, icdf=), of 100 photons": lambda: lockstep.event(scintillation, icdf=icdf, device=device),
        "Event.generate(), of 100 photons": event.generate,
        "rand(100)": lambda: lockstep.rand(100, device=device),
        "Generator.randn(100)": lambda: generator.randn(100),
    }
    for name, call in calls.items():
        print(f"{name}: {seconds(call, 2000) * 1e6:.0f} us")


def beside_pytorch(device: str) -> None:
    generator = lockstep.pytorch.Generator(1, gpu="H100", device=device)
    print(f"100 M normals: {seconds(lambda: generator.randn(NORMALS), 5) * 1e3:.0f} ms")
    try:
        torch = importlib.import_module("torch")
    except ImportError:
        print("  PyTorch was not timed: it is not installed")
        return
    print(f"  PyTorch's randn on the CPU: {seconds(lambda: torch.randn(NORMALS), 5) * 1e3:.0f} ms")


def main() -> None:
    device = sys.argv[1] if len(sys.argv) > 1 else "cpu"
    print(lockstep.Device(device).info)
    beside_go(device)
    small_calls(device)
    beside_pytorch(device)


if __name__ == "__main__":
    main()
