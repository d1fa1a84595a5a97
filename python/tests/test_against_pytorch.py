"""Random sequences of calls, beside PyTorch itself on this machine's GPU."""

import random

import pytest
from conftest import no_gpu

import lockstep

FLOATS = ["float32", "float16", "bfloat16"]
INTEGERS = {"uint8": (0, 2**8), "int8": (-(2**7), 2**7), "int16": (-(2**15), 2**15)}
INTEGERS |= {"int32": (-(2**31), 2**31), "int64": (-(2**63), 2**63 - 1)}


@pytest.fixture(scope="module")
def torch():
    module = pytest.importorskip("torch", reason="NOT RUN: PyTorch is not installed")
    if not module.cuda.is_available():
        no_gpu("PyTorch has no GPU")
    return module


def draw_call(draw):
    """Gives a name, its arguments and a dtype."""
    name = draw.choice(["randn", "rand", "normal", "uniform", "exponential", "randint", "randint"])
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
    around_a_round = threads * draw.randrange(1, 10) + draw.randrange(-1, 2)
    small = tuple(draw.randrange(40) for _ in range(draw.randrange(4)))
    return draw.choice([small, (draw.randrange(2 ** draw.randrange(23)),), (around_a_round,)])


def by_pytorch(torch, name, arguments, shape, dtype):
    options = {"dtype": getattr(torch, dtype), "device": "cuda"}
    if name in ("randn", "rand", "randint", "normal"):
        return getattr(torch, name)(*arguments, shape, **options)
    return getattr(torch.empty(shape, **options), name + "_")(*arguments)


@pytest.mark.parametrize("number", range(400))
def test_a_sequence(torch, number):
    card = torch.cuda.get_device_properties(0)
    threads = card.multi_processor_count * card.max_threads_per_multi_processor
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
