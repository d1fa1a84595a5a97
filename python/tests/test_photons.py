from pathlib import Path

import numpy as np
import pytest

import lockstep

pytestmark = [pytest.mark.usefixtures("folders"), pytest.mark.filterwarnings("ignore:.*100 tries")]


def arrays():
    return [np.load(name) for name in ("A003/genstep.npy", "GEOM/bnd.npy", "GEOM/icdf.npy")]


@pytest.mark.parametrize(
    "saved_otherwise",
    [np.asfortranarray, lambda a: a.astype(a.dtype.newbyteorder(">")), lambda a: np.repeat(a, 2, axis=0)[::2]],
)
def test_arrays_in_any_form_give_the_folders_photons(saved_otherwise):
    want = lockstep.event(Path("A003"), geom="GEOM")
    gensteps, bnd, icdf = arrays()
    for decoy in ("bnd_meta.txt", "icdf_meta.txt"):  # which an array's name must not lead to
        Path(decoy).write_text("domain_low:200\nhd_factor:10\n")
    for floats in (np.float32, np.float64):
        tables = {"bnd": saved_otherwise(bnd.astype(floats)), "icdf": saved_otherwise(icdf.astype(floats))}
        assert lockstep.event(saved_otherwise(gensteps), event=3, **tables).tobytes() == want.tobytes()


def test_windows_batches_and_out(device):
    with lockstep.Event("A003", geom="GEOM", device=device) as event:
        whole = event.generate(seed=5)
        assert len(whole) == event.ids
        assert np.concatenate(list(event.batches(50_001, seed=5))).tobytes() == whole.tobytes()
        room = np.zeros((12, 4, 4), np.float32)
        event.generate(seed=5, first=7, count=10, out=room[1:11])
        assert room[1:11].tobytes() == whole[7:17].tobytes() and not room[[0, 11]].any()
        assert event.generate(count=0).shape == event.generate(first=event.ids).shape == (0, 4, 4)
        assert list(event.batches(count=0)) == []
    with pytest.raises(ValueError, match="closed"):
        event.generate()


def test_skipped_gensteps_keep_their_ids(device):
    gensteps, bnd, _ = arrays()
    gensteps.view(np.uint32)[:, 0, 3] *= 8  # so that a GPU takes two batches
    words = gensteps.view(np.uint32)[:, 0]
    wanted = np.flatnonzero(np.repeat(np.isin(words[:, 0], (15, 18)), words[:, 3]))
    source = lockstep.Cerenkov(gensteps, bnd=bnd, skip_other=True, device=device)
    whole = source.generate()
    assert np.array_equal(lockstep.ids(whole), wanted)
    assert np.concatenate(list(source.batches(3000))).tobytes() == whole.tobytes()


def test_an_event_number_that_may_be_wrong_is_a_warning():
    with pytest.warns(lockstep.LockstepWarning, match="that of event 3"):
        unnumbered = lockstep.event("A003/genstep.npy", geom="GEOM", count=9)
    assert lockstep.event("A003", geom="GEOM", event=0, count=9).tobytes() == unnumbered.tobytes()


def test_input_photons_are_copied_or_read_from_the_folder():
    given, genstep = lockstep.torch(5), np.zeros((1, 6, 4), np.float32)
    genstep.view(np.uint32)[0, 0] = 19, 0, 0, 5
    np.save("A003/genstep.npy", genstep)
    np.save("A003/inphoton.npy", given)
    event = lockstep.Event(genstep, inphoton=given)
    given[:] = 0
    assert event.generate().tobytes() == lockstep.event("A003").tobytes()
    assert event.generate()[:, :3].tobytes() == lockstep.torch(5)[:, :3].tobytes()


def test_one_material_from_a_file_or_an_array():
    Path("water.csv").write_text("wavelength (nm);n\r\n300;1,349\r\n700;1,331\r\n")
    track = lockstep.Track(beta=0.99, length=10, dir=(1, 0, 0))
    from_file = lockstep.cerenkov(track=track, rindex="water.csv")
    from_array = lockstep.cerenkov(track=track, rindex=[[300, 1.349], [700, 1.331]], unit="nm")
    assert len(from_file) > 100 and from_file.tobytes() == from_array.tobytes()


def test_a_torchs_config_and_then_its_settings():
    Path("torch.json").write_text('{"torch": {"numphoton": 8, "type": "point", "time": 1, "wavelength": 300}}')
    photons = lockstep.fields(lockstep.torch(config="torch.json", time=2, pos=(1, 2, 3)))
    assert photons.shape == (8,)
    assert (photons.time[7], photons.wavelength[7], list(photons.pos[7]), photons.flag[7]) == (2, 300, [1, 2, 3], 4)


def test_fields_are_a_view_where_they_can_be():
    record = np.zeros((3, 2, 4, 4), np.float32)
    lockstep.fields(record[:, 1]).index[:] = 7, 8, 9
    lockstep.fields(record).identity[2, 1] = 1 << 24
    assert lockstep.ids(record).tolist() == [[0, 7], [0, 8], [0, 2**32 + 9]]
    assert not lockstep.fields(np.asfortranarray(record)).flags.writeable
    assert lockstep.fields(record[:0, 0]).shape == (0,)
