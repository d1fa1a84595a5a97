"""Photons by the names of their fields."""

from __future__ import annotations

import numpy as np
import numpy.typing as npt

from ._errors import InputError

PHOTON = np.dtype(
    [
        ("pos", "f4", 3),
        ("time", "f4"),
        ("mom", "f4", 3),
        ("instance", "u4"),
        ("pol", "f4", 3),
        ("wavelength", "f4"),
        ("flag", "u4"),
        ("identity", "u4"),
        ("index", "u4"),
        ("flagmask", "u4"),
    ]
)


def fields(photons: npt.NDArray[np.float32]) -> np.recarray[tuple[int, ...], np.dtype[np.record]]:
    """Views float32 photons of shape (..., 4, 4) as records of PHOTON: fields(p).pos, or fields(p)["pos"].

    The view shares their memory. If each photon's 16 numbers do not lie together, as in Fortran
    order, it is a read-only copy.
    """
    photons = np.asarray(photons)
    if photons.dtype != np.float32 or photons.shape[-2:] != (4, 4):
        raise InputError(f"photons are float32 of shape (..., 4, 4), not {photons.dtype} of {photons.shape}")
    if photons.strides[-2:] != (16, 4):
        photons = photons.copy(order="C")
        photons.flags.writeable = False
    return photons.reshape(*photons.shape[:-2], 16).view(PHOTON)[..., 0].view(np.recarray)


def ids(photons: npt.NDArray[np.float32]) -> npt.NDArray[np.uint64]:
    """Each photon's 40-bit id in its event. Those of torch() are all 0."""
    records = fields(photons)
    high = records["identity"].astype(np.uint64) >> np.uint64(24)
    return np.asarray(high << np.uint64(32) | records["index"], np.uint64)
