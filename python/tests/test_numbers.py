import copy
import math
import pickle
import random

import numpy as np
import pytest

import lockstep
from lockstep.pytorch import Generator


def test_shapes_and_dtypes():
    flat = Generator(1).randn(6)
    assert Generator(1).randn((2, 3)).tobytes() == flat.tobytes()
    assert Generator(1).randn(()).shape == () and Generator(1).randn([2, np.int64(0)]).shape == (2, 0)
    for dtype in (np.float16, np.dtype("f2"), "half", "float16", "torch.float16", "f2"):
        assert Generator(1).randn(6, dtype=dtype).tobytes() == flat.astype(np.float16).tobytes()
    assert Generator(1).rand(1, dtype="bfloat16").dtype == np.uint16
    assert Generator(1).randint(0, 9, 1).dtype == np.int64


def test_the_state():
    assert Generator(-1).seed == 2**64 - 1
    generator = Generator(7, gpu=2048, device=lockstep.Device("cpu"))
    generator.rand(10_000)
    others = copy.copy(generator), pickle.loads(pickle.dumps(generator)), Generator(7, 2048, offset=8)
    want = generator.rand(10_000).tobytes()
    assert all(other.rand(10_000).tobytes() == want for other in others)
    generator.offset = 8
    assert generator.rand(10_000).tobytes() == want


def test_sums_are_exact(device, tmp_path):
    draw = random.Random(1)
    values = np.array([math.ldexp(draw.uniform(-1, 1), draw.randrange(-80, 80)) for _ in range(300_001)])
    np.save(tmp_path / "values.npy", values)
    assert lockstep.sum(values, device=device) == lockstep.sum(tmp_path / "values.npy") == math.fsum(values)
    assert lockstep.sum(values.astype(np.float32), device=device) == math.fsum(values.astype(np.float32))
    assert lockstep.sum([]) == 0

    first, second = lockstep.Accumulator(bytes(lockstep.Accumulator())), lockstep.Accumulator()
    first.add(values[:5])
    second.add(values[5:])
    first.merge(pickle.loads(pickle.dumps(second)))
    assert (first.sum, first.count) == (math.fsum(values), len(values))


def test_diff(tmp_path):
    a = lockstep.torch(2000)
    b = a.copy()
    b.view(np.uint32)[5, 0, 0] += 1
    np.save(tmp_path / "b.npy", b)
    report = lockstep.diff(a, tmp_path / "b.npy")
    assert (report.verdict, report.passed, report.details["first"]["item"]) == ("different", False, 5)
    assert "photon 5" in str(report)
    assert lockstep.diff(a, np.asfortranarray(a)).verdict == "equal"
    assert lockstep.diff(a, b, ulp=1).verdict == "within tolerance"
    assert lockstep.diff(a, b, ignore=["pos", "time"]).verdict == "equal"
    assert lockstep.diff(a, np.stack([a, b], axis=1), step=0).passed
    assert lockstep.diff(a, lockstep.torch(3000, seed=1), stat=True).verdict == "compatible"
    assert "give by_index" in str(lockstep.diff(a, b[1:]))
    with pytest.raises(TypeError, match="passed"):
        bool(report)
