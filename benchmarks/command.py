"""Times the commands that make photons as whole processes: command.py FOLDER LOCKSTEP.

It writes 2 GB of inputs to the folder, and for a moment 3 GB more. It needs numpy.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from processes import in_a_child, print_best

CASES = Path(__file__).resolve().parent.parent / "conformance/cases/testdata"
CERENKOV, SCINTILLATION = 15, 16  # gentypes
COMMANDS = [
    "torch -n 100 -o few.npy",
    "torch -n 10M -o many.npy",
    "torch -n 1000G --shard 999999/1000000 -o shard.npy",
    "cerenkov cerenkov.npy --bnd bnd.npy --format npy -o -",
    "event scintillation.npy --icdf icdf.npy --format npy -o -",
    "event huge.npy --icdf icdf.npy --explain 99999999999",
    "event saved --icdf icdf.npy --check",
]


def write_gensteps(name: str, gentype: int, count: int, photons_of_each: int) -> None:
    """Repeats the gensteps of one gentype that the tests' event has."""
    import numpy as np

    words = np.load(CASES / "events/simphony_genstep.npy").view(np.uint32)
    chosen = words[(words[:, 0, 0] == gentype) & (words[:, 0, 3] > 0)]
    gensteps = np.resize(chosen, (count, 6, 4))
    gensteps[:, 0, 3] = photons_of_each
    np.save(name, gensteps.view(np.float32))


def write_inputs(lockstep: str) -> None:
    import numpy as np

    shutil.copy(CASES / "cerenkov_bnd.npy", "bnd.npy")
    shutil.copy(CASES / "events/icdf.npy", "icdf.npy")
    write_gensteps("cerenkov.npy", CERENKOV, 2_000_000, 1)
    write_gensteps("scintillation.npy", SCINTILLATION, 1_000_000, 10)
    write_gensteps("huge.npy", SCINTILLATION, 1_000_000, 100_000)

    Path("saved").mkdir(exist_ok=True)
    write_gensteps("saved/genstep.npy", SCINTILLATION, 2000, 1000)
    subprocess.run([lockstep, "event", "saved", "-q", "--icdf", "icdf.npy", "-o", "emitted.npy"], check=True)
    emitted = np.load("emitted.npy")
    record = np.zeros((len(emitted), 10, 4, 4), np.float32)
    record[:, 0] = emitted
    np.save("saved/record.npy", record)


def seconds_to_stop(lockstep: str) -> float:
    """From Ctrl-C to the exit, once 3 GB have been written."""
    folder = Path("stopped")
    folder.mkdir(exist_ok=True)
    command = [lockstep, "torch", "-q", "--device", "cpu", "-n", "200M", "-o", str(folder / "photons.npy")]
    child = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    while sum(file.stat().st_blocks * 512 for file in folder.iterdir()) < 3e9:
        if child.poll() is not None:
            sys.exit(f"{' '.join(command)} ended before it was stopped")
        time.sleep(0.01)
    start = time.perf_counter()
    child.send_signal(signal.SIGINT)
    child.wait()
    return time.perf_counter() - start


def main() -> None:
    lockstep = str(Path(sys.argv[2]).resolve())
    os.chdir(sys.argv[1])
    in_a_child(lambda: write_inputs(lockstep))
    print_best([lockstep], [f"{command} --device cpu" for command in COMMANDS])
    print(f"from Ctrl-C to the exit: {seconds_to_stop(lockstep):.3f} s")


main()
