"""diff on other libraries' arrays."""

import numpy as np
import pytest
from conftest import no_gpu

from lockstep import diff


class OnlyDLPack:
    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


class OldDLPack(OnlyDLPack):
    """As before DLPack 1.0, it cannot be asked for a copy on the host."""

    def __dlpack__(self, stream=None):
        return self._array.__dlpack__(stream=stream)


def library(name):
    return pytest.importorskip(name, reason=f"NOT RUN: {name} is not installed")


@pytest.mark.parametrize("wrap", [OnlyDLPack, OldDLPack])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "float16", "float64", "complex64"])
def test_dlpack(wrap, dtype):
    a = (np.arange(60) % 7).astype(dtype).reshape(3, 4, 5)
    for view in (a, a.T, a[::-1, 1:, ::2], a[:0], a[1, 2, 3:4].reshape(())):
        assert diff(wrap(view), view.copy()).verdict == "equal"
    assert diff(wrap(a), np.zeros_like(a)).details["first"]["index"] == [0, 0, 1]


@pytest.mark.parametrize("place", ["cpu", "cuda"])
@pytest.mark.parametrize("dtype", ["bool", "int64", "float16", "bfloat16", "float32", "complex64", "float8_e4m3fn"])
def test_pytorch(place, dtype):
    torch = library("torch")
    if place == "cuda" and not torch.cuda.is_available():
        no_gpu("PyTorch has no GPU")
    want = np.arange(12).reshape(3, 4) % (2 if dtype == "bool" else 9)
    tensor = torch.from_numpy(want).to(place).to(getattr(torch, dtype))
    want = want.astype({"bool": "bool", "int64": "int64", "complex64": "complex64"}.get(dtype, "float32"))
    for wrap in (lambda same: same, OnlyDLPack, OldDLPack):
        assert diff(wrap(tensor), want).verdict == "equal"
        assert diff({"x": wrap(tensor.T[1:])}, {"x": want.T[1:]}).verdict == "equal"
        assert not diff(wrap(tensor), want[::-1] * (dtype != "bool")).passed


def test_tensors_with_something_pending():
    torch = library("torch")
    model = torch.nn.Linear(3, 2).to(torch.bfloat16)
    assert str(diff(dict(model.named_parameters()), model.state_dict())).startswith("equal: 2 arrays")
    z = torch.tensor([1 + 2j])
    assert diff(z.conj(), np.complex64([1 - 2j])).passed and diff(z.conj().imag, np.float32([-2])).passed


def test_work_that_is_still_running_on_a_gpu():
    torch = library("torch")
    if not torch.cuda.is_available():
        no_gpu("PyTorch has no GPU")
    for wrap in (lambda same: same, OnlyDLPack, OldDLPack):
        with torch.cuda.stream(torch.cuda.Stream()):
            x = torch.zeros(1000, device="cuda")
            torch.cuda._sleep(200_000_000)
            assert diff(wrap(x.add_(1)), np.ones(1000, "float32")).passed


def test_cupy():
    cupy = library("cupy")
    x = cupy.arange(12, dtype="float32").reshape(3, 4)[::-1, 1:]
    assert diff(x, x.get()).verdict == diff(OldDLPack(x), x.get()).verdict == "equal"
