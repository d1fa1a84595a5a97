"""The package's declarations against lockstep.h."""

import ctypes
import re
import shutil
import subprocess

import pytest
from conftest import REPOSITORY

from lockstep import _library, _structs


@pytest.mark.skipif(shutil.which("cc") is None, reason="NOT RUN: there is no C compiler")
def test_the_structs():
    checks = ["#include <lockstep.h>"]
    for name, struct in vars(_structs).items():
        if not hasattr(struct, "_fields_"):
            continue
        in_c = "lockstep" + re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)
        checks.append(f'_Static_assert(sizeof({in_c}) == {ctypes.sizeof(struct)}, "");')
        for field, _ in struct._fields_:
            checks.append(f'_Static_assert(offsetof({in_c}, {field}) == {getattr(struct, field).offset}, "");')
    command = ["cc", "-fsyntax-only", "-I", REPOSITORY / "cmd/liblockstep", "-xc", "-"]
    assert len(checks) > 50
    assert subprocess.run(command, input="\n".join(checks), text=True).returncode == 0


def test_the_number_of_each_functions_parameters():
    declared = re.findall(
        r"^int (\w+)\(([^;]*)\);", (REPOSITORY / "cmd/liblockstep/lockstep.h").read_text(), re.MULTILINE
    )
    assert {name: len(types) for name, types in _library.SIGNATURES.items()} == {
        name: parameters.count(",") + 1 for name, parameters in declared
    }
