"""Prints the median time of a matrix product in the OpenBLAS that NumPy's wheels carry.

Usage: openblas_peer.py float32|float64 SIDE avx2|avx512|neon CORES
"""

import os
import statistics
import sys
import time

# OpenBLAS names its kernels after the first processors that had the instructions.
CORE_TYPES = {"avx2": "Haswell", "avx512": "SkylakeX", "neon": "ARMV8"}


def main(element: str, side: str, path: str, cores: str) -> None:
    # OpenBLAS reads these when it is loaded.
    os.environ["OPENBLAS_NUM_THREADS"] = cores
    os.environ["OPENBLAS_CORETYPE"] = CORE_TYPES[path]
    import numpy as np

    a, b, c = np.random.default_rng(1).random((3, int(side), int(side))).astype(element)
    times: list[float] = []
    while sum(times) < 0.5:
        start = time.perf_counter()
        np.matmul(a, b, out=c)
        times.append(time.perf_counter() - start)
    print(f"{1e6 * statistics.median(times):.1f} us/call")


if __name__ == "__main__":
    main(*sys.argv[1:])
