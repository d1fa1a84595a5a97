"""The results that were recorded on a GPU."""

import hashlib
import json

import numpy as np
import pytest
from conftest import GOLDEN

import lockstep

pytestmark = pytest.mark.filterwarnings("ignore::lockstep.LockstepWarning")


def entries(name):
    found = json.loads((GOLDEN / name).read_text())
    assert found
    return found


def digest(array):
    return hashlib.sha256(array).hexdigest()


def test_every_pytorch_call(device):
    for sequence in entries("pytorch_calls.json"):
        generator = lockstep.pytorch.Generator(sequence["seed"], gpu="H100", device=device)
        for call in sequence["calls"]:
            method = getattr(generator, call["call"].rstrip("_"))
            values = method(*call.get("args", []), call["n"], dtype=call["dtype"])
            assert (digest(values), generator.offset) == (call["sha256"], call["offset_after"]), call


def test_every_event(device):
    for entry in entries("events/events.json"):
        gensteps = np.load(GOLDEN / "events" / entry["genstep"])
        earlier = np.zeros((1, 6, 4), np.float32)  # a carrier, which takes the ids before the first
        earlier.view(np.uint32)[0, 0] = 14, 0, 0, entry["first"]
        photons = lockstep.event(
            np.concatenate([earlier, gensteps]),
            bnd=GOLDEN / "cerenkov_bnd.npy",
            icdf=GOLDEN / "events/icdf.npy",
            inphoton=np.load(GOLDEN / "events/inphoton.npy"),
            device=device,
            **{key: entry[key] for key in ("program", "hd_factor", "seed", "offset", "event", "first")},
        )
        assert (photons.shape, photons.dtype) == ((entry["count"], 4, 4), np.float32)
        assert digest(photons) == entry["sha256"], entry


def test_cerenkov(device):
    for entry in entries("cerenkov.json"):
        options = {key: entry[key] for key in ("lookup", "seed", "offset", "event") if key in entry}
        with pytest.warns(lockstep.LockstepWarning) as caught:
            photons = lockstep.cerenkov(
                GOLDEN / "cerenkov_genstep.npy", bnd=GOLDEN / "cerenkov_bnd.npy", device=device, **options
            )
        assert "used up their 100 tries" in str(caught[-1].message) and caught[-1].filename == __file__
        assert digest(photons) == entry["sha256"], entry


def test_torch(device):
    types = [None, "disc", "line", "point", "circle", "rectangle", "sphere_marsaglia", "sphere"]
    recorded = zip(entries("torch.json"), np.load(GOLDEN / "torch_genstep.npy"), strict=True)
    # A setting's mom is normalised, which would change the last bits of a genstep's oblique one.
    usable = [(entry, row) for entry, row in recorded if "sphere" in entry["name"] or np.count_nonzero(row[2, :3]) == 1]
    assert len(usable) > 20
    for entry, row in usable:
        kind, count = types[row.view(np.uint32)[5, 3]], int(row.view(np.uint32)[0, 3])
        photons = lockstep.torch(
            count if kind in ("line", "circle", "rectangle") else 2**64 - 1,
            type=kind,
            pos=row[1, :3],
            time=row[1, 3],
            mom=row[2, :3],
            wavelength=row[3, 3],
            zenith=row[4, :2],
            azimuth=row[4, 2:],
            radius=row[5, 0],
            distance=row[5, 1],
            device=device,
            **{key: entry[key] for key in ("seed", "offset", "event", "first", "count") if key in entry},
        )
        assert digest(photons) == entry["sha256"], entry


@pytest.mark.parametrize("order", ["device", "host"])
def test_curand(device, order):
    for entry in entries(f"curand_{order}.json"):
        options = {key: entry[key] for key in ("dist", "seed", "subsequence", "offset", "streams") if key in entry}
        options |= {"gen": entry["generator"], "order": order, "device": device}
        assert digest(lockstep.rand(entry["count"], **options)) == entry["sha256"], entry
        assert digest(np.concatenate(list(lockstep.rand_batches(entry["count"], 9999, **options)))) == entry["sha256"]
