import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import lockstep

REPOSITORY = Path(__file__).resolve().parents[2]
GOLDEN = REPOSITORY / "conformance" / "cases" / "testdata"


def no_gpu(reason):
    if os.environ.get("LOCKSTEP_REQUIRE_GPU") == "1":
        pytest.fail(reason)
    pytest.skip(f"NOT RUN: {reason}")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if not any(info.name.startswith(request.param) for info in lockstep.devices()):
        no_gpu("there is no GPU")
    return request.param


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """Works in a folder that has the event A003 and its geometry GEOM."""
    for name, source in {
        "A003/genstep.npy": "events/simphony_genstep.npy",
        "GEOM/bnd.npy": "cerenkov_bnd.npy",
        "GEOM/icdf.npy": "events/icdf.npy",
        "GEOM/CSGFoundry/SSim/stree/standard/bnd.npy": "cerenkov_bnd.npy",
        "GEOM/CSGFoundry/SSim/stree/standard/icdf.npy": "events/icdf.npy",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes((GOLDEN / source).read_bytes())
    monkeypatch.chdir(tmp_path)


def run_script(script):
    """Runs it in a new process, in which the library is not yet loaded."""
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout
