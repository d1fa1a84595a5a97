"""Times `lockstep diff` and `plot` as whole processes: diff.py FOLDER LOCKSTEP [OTHER_LOCKSTEP...].

It writes 7 GB of inputs to the folder, unless they are there. It needs numpy, ml_dtypes and safetensors.
"""

import os
import subprocess
import sys
from pathlib import Path

from processes import in_a_child, print_best

COMMANDS = [
    "diff a.npy copy.npy",
    "diff a.npy seed.npy",
    "diff a.npy seed.npy --stat",
    "diff a.txt seed.txt",
    "plot a.npy -o a.png",
    "diff a.safetensors copy.safetensors",
    "diff bf16.npz bf16-noisy.npz --rel 0.01",
    "diff bf16.npz f32.npz --rel 0.01",
]


def write_photons(lockstep: str) -> None:
    for name, count, seed in [
        ("a.npy", "10M", "0"),
        ("copy.npy", "10M", "0"),
        ("seed.npy", "10M", "1"),
        ("a.txt", "2M", "0"),
        ("seed.txt", "2M", "1"),
    ]:
        subprocess.run([lockstep, "torch", "-q", "-n", count, "--seed", seed, "-o", name], check=True)


def write_tensors() -> None:
    import ml_dtypes
    import numpy as np
    from safetensors.numpy import save_file

    rng = np.random.default_rng(1)
    values = rng.standard_normal(100_000_000, dtype="float32")
    layers = {f"layer{i}": values[i * 500_000 :][:2_500_000] for i in range(190)} | {"head": values[:25_000_000]}
    save_file(layers, "a.safetensors")
    save_file(layers, "copy.safetensors")
    np.savez("f32.npz", x=values)
    np.savez("bf16.npz", x=values.astype(ml_dtypes.bfloat16))
    np.savez("bf16-noisy.npz", x=(values * rng.uniform(0.99, 1.01, values.size)).astype(ml_dtypes.bfloat16))


def main() -> None:
    programs = [str(Path(program).resolve()) for program in sys.argv[2:]]
    os.chdir(sys.argv[1])
    if not Path("bf16-noisy.npz").exists():
        write_photons(programs[0])
        in_a_child(write_tensors)
    print_best(programs, COMMANDS)


main()
