"""Random sequences of calls, beside PyTorch itself on this machine's GPU."""

import random

import pytest
from conftest import no_gpu

import lockstep

FLOATS = ["float32", "float16", "bfloat16"]
MASKS = ["bernoulli", "dropout_mask"]
INTEGERS = {"uint8": (0, 2**8), "int8": (-(2**7), 2**7), "int16": (-(2**15), 2**15)}
INTEGERS |= {"int32": (-(2**31), 2**31), "int64": (-(2**63), 2**63 - 1)}


@pytest.fixture(scope="module")
def torch():
    module = pytest.importorskip("torch", reason="NOT RUN: PyTorch is not installed")
    if not module.cuda.is_available():
        no_gpu("PyTorch has no GPU")
    return module


def threads_of(torch):
    card = torch.cuda.get_device_properties(0)
    return card.multi_processor_count * card.max_threads_per_multi_processor


def draw_call(draw):
    """Gives a name, its arguments and a dtype."""
    name = draw.choice(["randn", "rand", "normal", "uniform", "exponential", "randint", "randint"] + MASKS * 2)
    if name in MASKS:
        p = draw.choice([0, 1, 0.1, 0.5, draw.random(), draw.random(), draw.random() ** 9])
        return name, (p,), draw.choice(FLOATS + ["float64"] + [*INTEGERS, "bool"] * (name == "bernoulli"))
    dtype = draw.choice(FLOATS + ["float64"] * (name in ("rand", "uniform")))
    scale = draw.uniform(1, 2) * 2.0 ** draw.choice([0, 0, 3, 12, -8, -20, -130])
    centre = draw.choice([0, draw.uniform(-3, 3), scale * draw.uniform(-3, 3)])
    if name == "randint":
        dtype = draw.choice(list(INTEGERS))
        least, end = INTEGERS[dtype]
        span = min(draw.choice([draw.randrange(2 ** draw.randrange(65)) + 1, 2**28 - 1, 2**28, 2**32]), end - least)
        low = draw.randint(least, end - span)
        return name, (low, low + span), dtype
    arguments = {"normal": (centre, scale), "uniform": (centre, centre + scale), "exponential": (1 / scale,)}
    return name, arguments.get(name, ()), dtype


def draw_shape(draw, threads):
    around_a_round = threads * draw.randrange(1, 10) + draw.choice([-1, 0, 1, 2, -4, 8, 50_002, 50_004])
    small = tuple(draw.randrange(40) for _ in range(draw.randrange(4)))
    return draw.choice([small, (draw.randrange(2 ** draw.randrange(23)),), (around_a_round,)])


def by_pytorch(torch, name, arguments, shape, dtype):
    options = {"dtype": getattr(torch, dtype), "device": "cuda"}
    if name in ("randn", "rand", "randint", "normal"):
        return getattr(torch, name)(*arguments, shape, **options)
    if name == "dropout_mask":
        return torch.nn.functional.dropout(torch.ones(shape, **options), *arguments) != 0
    return getattr(torch.empty(shape, **options), name + "_")(*arguments)


@pytest.mark.parametrize("number", range(600))
def test_a_sequence(torch, number):
    threads = threads_of(torch)
    draw = random.Random(number)
    seed = draw.choice([number, draw.randrange(-(2**63), 2**64)])
    torch.manual_seed(seed)
    ours = lockstep.pytorch.Generator(seed, gpu=threads, device=draw.choice(["cpu", "cuda"]))
    if number % 4 == 0:
        ours.offset = 4 * (2**32 - draw.randrange(4))
        torch.cuda.default_generators[0].set_offset(ours.offset)
    for _ in range(8):
        (name, arguments, dtype), shape = draw_call(draw), draw_shape(draw, threads)
        want = by_pytorch(torch, name, arguments, shape, dtype).cpu().reshape(-1).view(torch.uint8).numpy()
        got = getattr(ours, name)(*arguments, shape, dtype=dtype)
        same = got.shape == shape and got.tobytes() == want.tobytes()
        assert same, (name, arguments, shape, dtype)
        assert ours.offset == torch.cuda.default_generators[0].get_offset(), (name, arguments, shape, dtype)


def test_the_manuals_line_makes_a_tensor(torch):
    weights = lockstep.pytorch.Generator(3).randn((2, 3), dtype=torch.bfloat16)
    torch.manual_seed(3)
    want = torch.randn((2, 3), dtype=torch.bfloat16, device="cuda").cpu()
    assert torch.equal(torch.from_numpy(weights.view("int16")).view(torch.bfloat16), want)


@pytest.mark.parametrize(
    ("name", "arguments", "dtype", "n"),
    [
        ("randn", (), "float32", 2**29),
        ("rand", (), "float64", 2**28),
        ("dropout_mask", (0.1,), "bfloat16", 2**30),
        ("bernoulli", (1,), "bool", 2**31 - 1),
    ],
)
def test_the_largest_tensors(torch, name, arguments, dtype, n):
    torch.manual_seed(1)
    ours = lockstep.pytorch.Generator(1, gpu=threads_of(torch))
    got = getattr(ours, name)(*arguments, n, dtype=dtype)
    lockstep.testing.assert_same(got, by_pytorch(torch, name, arguments, (n,), dtype))
    assert ours.offset == torch.cuda.default_generators[0].get_offset()


def test_a_probability_just_above_a_uniform(torch):
    uniform = float(lockstep.pytorch.Generator(5).rand(9)[7]) * (1 + 1e-12)
    for dtype in ("float32", "float64"):
        for name, p in (("bernoulli", uniform), ("dropout_mask", 1 - uniform)):
            torch.manual_seed(5)
            got = getattr(lockstep.pytorch.Generator(5), name)(p, 9, dtype)
            lockstep.testing.assert_same(got, by_pytorch(torch, name, (p,), (9,), dtype))
