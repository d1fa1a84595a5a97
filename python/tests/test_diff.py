"""diff on arrays in memory, and on the files that numpy and safetensors write."""

import tracemalloc

import numpy as np
import pytest

import lockstep
from lockstep import diff
from lockstep.testing import assert_same

ml_dtypes = pytest.importorskip("ml_dtypes", reason="NOT RUN: ml_dtypes is not installed")
safetensors = pytest.importorskip("safetensors.numpy", reason="NOT RUN: safetensors is not installed")

INTEGERS = ["bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
BYTE_FLOATS = ["float8_e4m3fn", "float8_e5m2"]
RECORD = np.dtype([("id", "u1"), ("pos", ">f4", 3), ("hit", [("z", "c8"), ("é'", "f2")]), ("image", "f8", (5, 4))])


def stepped(array, index, steps):
    """A copy with the bits of one element, or of its last part, moved on."""
    copy = array.copy()
    parts = copy.imag if array.dtype.kind == "c" else copy
    parts.view(f"u{parts.itemsize}")[index] += steps
    return copy


def test_photons(tmp_path):
    a = lockstep.torch(2000)
    b = stepped(a, (5, 0, 0), 1)
    np.save(tmp_path / "b.npy", b)
    report = diff(a, tmp_path / "b.npy")
    assert (report.verdict, report.passed, report.details["first"]["item"]) == ("different", False, 5)
    assert "photon 5" in str(report)
    assert diff(a, np.asfortranarray(a)).verdict == "equal"
    assert diff(a, b, ulp=1).verdict == "within tolerance"
    assert diff(a, b, ignore=["pos", "time"]).verdict == "equal"
    assert diff(a, np.stack([a, b], axis=1), step=0).passed
    more = lockstep.torch(3000, seed=1)
    assert diff(a, more, stat=True).details["count"]["differs"]
    assert diff(a, more, stat=True, any_count=True).verdict == "compatible"
    report = diff(a[:1], more, stat=True, any_count=True)
    assert (report.verdict, report.passed) == ("inconclusive", False)
    assert "give by_index" in str(diff(a, b[1:]))
    with pytest.raises(TypeError, match="passed"):
        bool(report)


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS + COMPLEX + BYTE_FLOATS)
def test_each_dtype_in_each_form(dtype, tmp_path):
    a = np.linspace(0, 0.5, 24).reshape(2, 3, 4).astype(dtype)
    steps = 1 if dtype == "bool" else 3
    b = stepped(a, (1, 2, 0), steps)
    b.tofile(tmp_path / "b.bin")
    forms = [({"x": b}, {}), (tmp_path / "b.bin", {"dtype": dtype})]
    if dtype != "float8_e4m3fn":  # whose type numpy's files lose
        (tmp_path / "folder").mkdir()
        np.save(tmp_path / "folder/x.npy", b)
        np.savez(tmp_path / "stored.npz", x=b)
        np.savez_compressed(tmp_path / "fortran.npz", x=np.asfortranarray(b))
        forms += [(tmp_path / name, {}) for name in ("folder", "folder/x.npy", "stored.npz", "fortran.npz")]
    if dtype not in ("bfloat16", *BYTE_FLOATS):
        np.save(tmp_path / "big.npy", b.astype(b.dtype.newbyteorder(">")))
        forms.append((tmp_path / "big.npy", {}))
    if dtype != "complex128":
        safetensors.save_file({"x": b}, tmp_path / "b.safetensors", metadata={"format": "pt"})
        forms.append((tmp_path / "b.safetensors", {}))
    for form, options in forms:
        assert diff(b, form, **options).verdict == "equal", form
        details = diff(a, form, **options).details
        assert (details["failed"], details["first"]["index"]) == (1, [1, 2, 0]), form
        assert details["fields"][0]["worst_ulp"] == steps
        assert diff(a, form, ulp=3, **options).passed == (dtype not in INTEGERS)
        assert not diff(a, form, ulp=2, **options).passed


def draw_values(rng, n):
    values = rng.normal(size=n) * 10.0 ** rng.integers(-3, 3, n)
    return np.where(rng.random(n) < 0.1, rng.choice([0, -0.0, np.inf, -np.inf, np.nan], n), values)


@pytest.mark.parametrize("seed", range(300))
def test_verdicts_are_those_of_isclose(seed):
    rng = np.random.default_rng(seed)
    n, family = rng.integers(1, 300), COMPLEX if seed % 4 == 0 else FLOATS + BYTE_FLOATS
    rel, atol = rng.choice([0, 1e-7, 1e-5, 1e-2, 0.5, 2]), rng.choice([0, 1e-8, 1e-3, 1])
    wide = "complex128" if family is COMPLEX else "float64"
    with np.errstate(all="ignore"):
        b = np.zeros(n, wide)
        b.view("float64")[:] = draw_values(rng, b.view("float64").size)
        a = b + rng.choice([0, 1], n) * rng.uniform(-2, 2, n) * (atol + rel * abs(b))
        a.view("float64")[rng.integers(n, size=3)] = draw_values(rng, 3)
        first = rng.choice(family)
        a, b = a.astype(first), b.astype(rng.choice([first, rng.choice(family)]))
        close = np.isclose(a.astype(wide), b.astype(wide), rtol=rel, atol=atol, equal_nan=True)
    report = diff(a, b, rel=rel, abs=atol)
    assert (report.passed, report.details["failed"]) == (close.all(), (~close).sum())
    assert close.all() or report.details["first"]["index"] == [close.argmin()]
    assert diff(a[close], b[close], rel=rel, abs=atol).passed


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", *BYTE_FLOATS])
def test_a_finer_float_is_rounded_as_numpy_does(dtype):
    size = np.dtype(dtype).itemsize
    with np.errstate(all="ignore"):
        every = np.arange(256**size).astype(f"u{size}").view(dtype).astype("float32")
        every = np.sort(every[np.isfinite(every)])
        ties = every[:-1] / 2 + every[1:] / 2
        fine = np.concatenate([every, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)], dtype="float32")
    report = diff(fine.astype(dtype), fine)
    assert (report.verdict, report.details["fields"][0]["worst_ulp"]) == ("different", 0)
    assert diff(every.astype(dtype), every).verdict == "equal"
    assert not diff(fine.astype(dtype), fine, rel=0).passed


def test_integers_are_compared_by_value():
    assert diff(np.int32([-1, 7]), np.int64([-1, 7])).verdict == "equal"
    assert diff(np.int32([-1]), np.uint32([2**32 - 1]), abs=1e30).details["fields"][0]["worst_abs"] == 2**32
    with pytest.raises(lockstep.InputError, match="a holds int32 and b holds float32"):
        diff(np.int32([1]), np.float32([1]))


@pytest.mark.filterwarnings("ignore:Stored array in format")
def test_structured_arrays(tmp_path):
    a = np.zeros((2, 50), RECORD)
    b = a.astype(np.dtype(RECORD.descr, align=True))
    b.view("u1").reshape(2, 50, -1)[..., 1:4] = 0xFF  # padding
    for array in (b, a[list(reversed(RECORD.names))], np.asfortranarray(a)):
        assert diff(a, array).verdict == "equal"
    b["pos"][1, 7, 2], b["hit"]["é'"][1, 8], b["image"][1, 9, 3, 2] = 1e-45, 1, 5
    np.save(tmp_path / "b.npy", b)
    for options, place in [
        ({}, "index (1, 7), field pos[2]"),
        ({"ulp": 1}, "index (1, 8), field hit.é'"),
        ({"ignore": "pos,hit"}, "index (1, 9), field image[3, 2]"),
    ]:
        assert diff(a, tmp_path / "b.npy", **options).details["first"]["place"] == place
    b["hit"]["z"] += 1j
    tests = diff(a, b, stat=True).details["fields"]
    assert [test["name"] for test in tests if test["differs"]] == ["hit.z.imag"]
    with pytest.raises(lockstep.InputError, match='b has no field "hit.z"'):
        diff(a, a[["id", "pos"]])
    np.save(tmp_path / "greek.npy", np.zeros(2, [("θ", "f4")]))
    assert diff(np.ones(2, [("θ", "f4")]), tmp_path / "greek.npy").details["first"]["field"] == "θ"


def test_sets_in_any_pairing(tmp_path):
    rng = np.random.default_rng(1)
    a = {f"layer{i}.out": rng.normal(size=(2, 5, 3)).astype("float32") for i in (10, 9, 1, 100)}
    a |= {"count": np.array(3), "none": np.zeros((0, 4))}
    b = a | {"layer10.out": a["layer10.out"] + 1, "layer9.out": stepped(a["layer9.out"], (1, 4, 2), 1)}
    del b["layer100.out"]

    def forms(name, arrays):
        (tmp_path / name).mkdir()
        for key, array in arrays.items():
            np.save(tmp_path / name / f"{key}.npy", array)
        np.savez(tmp_path / f"{name}.npz", **arrays)
        safetensors.save_file(arrays, tmp_path / f"{name}.safetensors")
        return [arrays, *(tmp_path / (name + ending) for ending in ("", ".npz", ".safetensors"))]

    forms_of_b = forms("b", b)
    for x in forms("a", a):
        assert diff(x, a).verdict == "equal"
        for y in forms_of_b:
            report = diff(x, y)
            assert [(entry["name"], entry["verdict"]) for entry in report.details["arrays"]][1:5] == [
                ("layer1.out", "equal"),
                ("layer9.out", "different"),
                ("layer10.out", "different"),
                ("layer100.out", "different"),
            ]
            assert "first: layer9.out, index (1, 4, 2): " in str(report)
            assert diff(x, y, ulp=1).details["first"]["array"] == "layer10.out"
            assert "first: layer100.out is missing from" in str(diff(x, y, abs=2))
            assert diff(x, y, ulp=1, ignore="layer10*").verdict == "within tolerance"


def test_what_a_dict_may_hold(tmp_path):
    x = np.ones(3)
    nested = {"out": {"hidden": (x, [x, x]), "loss": 0.5, "absent": None}, 7: ["a", "bc"]}
    flat = {"out.hidden.0": x, "out.hidden.1.0": x, "out.hidden.1.1": x, "out.loss": 0.5, "7": np.array(["a", "bc"])}
    assert str(diff(nested, flat)).startswith("equal: 5 arrays")
    assert diff(nested, flat | {"7": ["a", "bd"]}).details["first"]["index"] == [1]
    assert "types differ" in str(diff(nested, flat | {"out.loss": 1}))
    assert diff({}, {}).verdict == "inconclusive" and diff({}, flat).verdict == "different"
    np.savez(tmp_path / "pickled.npz", x=x, config={"depth": 3})
    with pytest.raises(lockstep.InputError, match=r"pickled.npz\[config\].*pickled Python objects.*ignore"):
        diff({"x": x}, tmp_path / "pickled.npz")
    assert diff({"x": x}, tmp_path / "pickled.npz", ignore="config").passed
    with pytest.raises(lockstep.InputError, match='two arrays have the name "a.b"'):
        diff({"a": {"b": x}, "a.b": x}, flat)
    with pytest.raises(lockstep.InputError, match="long double"):
        diff(np.ones(1, np.longdouble), x)


def test_raw_dumps(tmp_path):
    a = np.arange(24, dtype=">i2").reshape(2, 3, 4)
    a.tofile(tmp_path / "a.bin")
    np.save(tmp_path / "a.npy", a)
    assert diff(tmp_path / "a.bin", tmp_path / "a.npy", dtype=a.dtype).verdict == "equal"
    assert diff(tmp_path / "a.bin", a.reshape(6, 4), dtype=">i2", shape=(-1, 4)).verdict == "equal"
    with pytest.raises(lockstep.InputError, match="a.bin: it is binary.*diff reads .npy"):
        diff(tmp_path / "a.bin", a)
    with pytest.raises(lockstep.InputError, match="for a raw dump"):
        diff(tmp_path / "a.npy", a, dtype="float16")


def test_an_array_in_c_order_is_not_copied():
    a = np.zeros(1 << 22, "float16")
    tracemalloc.start()
    assert diff({"x": a}, {"x": a}).passed
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 8


def test_assert_same():
    assert_same({"x": [1.0, 2.0]}, {"x": [1.0, 2.001]}, rel=1e-3)
    with pytest.raises(AssertionError, match=r"first: x, index \(1,\): 2 "):
        assert_same({"x": [1.0, 2.0]}, {"x": [1.0, 2.001]}, rel=1e-4)
    with pytest.raises(AssertionError, match="too few"):
        assert_same([1.0], [1.0], stat=True)


def test_a_tuple_of_outputs_keeps_each_type():
    x = np.ones(4, "float32")
    assert diff((x, np.full(4, 1000)), (x, np.full(4, 1001)), rel=0.01).details["first"]["array"] == "1"
    assert diff((x, x[:2], None), {"0": x, "1": x[:2]}).passed and diff([x, x], {"0": x, "1": x}).passed
    assert diff([x, x], np.ones((2, 4), "float32")).passed


def test_only_what_is_named_is_ignored():
    a = np.zeros(3, [("t", "f8"), ("T", "f8")])
    report = diff(a, np.ones_like(a), ignore="t")
    assert report.details["first"]["field"] == "T" and "left out: t" in str(report)
    photons = lockstep.torch(9)
    later = stepped(photons, (4, 0, 3), 1)
    assert not diff({"p": photons, "time": 1}, {"p": later, "time": 2}, ignore="time").passed
    assert diff({"p": photons}, {"p": later}, ignore="time").passed


def test_a_step_is_taken_only_of_a_sets_photons():
    record = np.stack([lockstep.torch(9)] * 2, axis=1)
    for weights in (np.ones((8, 3, 4, 4), "float32"), np.zeros((8, 3, 4, 4), "float32")):
        a, b = {"r": record, "w": weights}, {"r": record, "w": stepped(weights, (0, 1, 0, 0), 1)}
        for plain in (False, True):
            assert diff(a, b, step=0, plain=plain).details["first"]["array"] == "w"


def test_an_absolute_tolerance_between_two_types():
    assert not diff(np.array([1000], "bfloat16"), np.float32([1001.9]), abs=1e-6).passed
    assert diff(np.float16([1]), np.float32([1.0006]), abs=7e-4).passed
    assert diff(np.float32([1000.1]), np.float64([1000.1]), abs=1e-9).passed


def test_distributions_of_large_integers_and_of_few_records():
    rng = np.random.default_rng(1)
    for start in (2**62, -(2**62), np.uint64(2**64 - 400)):
        a, b, c = (start + (shift + rng.integers(0, 100, 1000)).astype(np.asarray(start).dtype) for shift in (0, 0, 30))
        assert (diff(a, b, stat=True).verdict, diff(a, c, stat=True).verdict) == ("compatible", "different")
    few = np.zeros(3, [("e", "f8"), ("wave", "f4", 20_000)])
    assert diff(few, few, stat=True).verdict == "inconclusive"
    assert diff(few, few, stat=True, ignore="e").verdict == "compatible"


def test_fields_that_decay_are_not_photons():
    decaying = np.exp(-7.0 * np.arange(16).reshape(4, 4)) * np.random.default_rng(1).uniform(1, 2, (50, 4, 4))
    for a in (decaying, decaying.astype("float32"), np.full((50, 4, 4), 1e-40) * (np.arange(16) != 11).reshape(4, 4)):
        assert diff(a, np.nextafter(a, 1), ulp=1).passed


@pytest.mark.parametrize("shape", [(70, 50, 40), (9000, 4, 4)])
def test_two_files_in_fortran_order(shape, tmp_path):
    rng = np.random.default_rng(1)
    a = rng.normal(size=shape)
    b = a + (rng.random(shape) < 0.001) * rng.random(shape)
    for name, array in (("a", a), ("b", b)):
        np.savez_compressed(tmp_path / name, x=np.asfortranarray(array))
    got, want = diff(tmp_path / "a.npz", tmp_path / "b.npz").details, diff({"x": a}, {"x": b}).details
    assert (got["first"], got["arrays"][0]["fields"]) == (want["first"], want["arrays"][0]["fields"])
    assert diff(tmp_path / "a.npz", {"x": b}, stat=True).passed
