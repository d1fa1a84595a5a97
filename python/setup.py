"""Builds the C library with Go, and puts it in the package."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

try:
    from setuptools.command.bdist_wheel import bdist_wheel
except ImportError:  # before setuptools 70.1
    from wheel.bdist_wheel import bdist_wheel

REPOSITORY = Path(__file__).resolve().parent.parent
HEADER = REPOSITORY / "capi" / "lockstep.h"


def version() -> str:
    """The package has the library's version."""
    if not HEADER.exists():
        raise SystemExit(
            f"{HEADER} is missing: build the package within a whole checkout, as `pip wheel ./python` does"
        )
    return re.findall(r'#define LOCKSTEP_VERSION "(.+)"', HEADER.read_text(encoding="utf-8"))[0]


class BuildWithGo(build_ext):
    """The library is no extension module, but calling it one has setuptools put it in its place."""

    def get_ext_filename(self, fullname: str) -> str:
        return os.path.join(*fullname.split(".")) + ".so"

    def build_extension(self, ext: Extension) -> None:
        if shutil.which("go") is None:
            raise SystemExit(
                "building lockstep needs Go 1.26 on the PATH, and a C compiler. A built wheel needs neither"
            )
        library = Path(self.get_ext_fullpath(ext.name)).resolve()
        command = ["go", "build", "-buildmode=c-shared", "-buildvcs=false", "-trimpath", "-ldflags=-s -w"]
        subprocess.run(
            [*command, "-o", library, "./capi"], cwd=REPOSITORY, env=os.environ | {"CGO_ENABLED": "1"}, check=True
        )
        library.with_suffix(".h").unlink(missing_ok=True)  # cgo's own header
        shutil.copy(REPOSITORY / "LICENSE", library.parent)


class WheelForAnyPython(bdist_wheel):
    """ctypes ties the wheel to a platform, but not to a version of Python."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    version=version(),
    ext_modules=[Extension("lockstep.liblockstep", sources=[])],
    cmdclass={"build_ext": BuildWithGo, "bdist_wheel": WheelForAnyPython},
)
