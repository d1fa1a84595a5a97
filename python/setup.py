"""Builds the C library with Go, and puts it in the package."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist

try:
    from setuptools.command.bdist_wheel import bdist_wheel
except ImportError:  # before setuptools 70.1
    from wheel.bdist_wheel import bdist_wheel

HERE = Path(__file__).resolve().parent
# A source distribution has the Go module in a folder of this name. In a checkout it is the folder above.
GO_FOLDER = "go"
REPOSITORY = HERE / GO_FOLDER if (HERE / GO_FOLDER).is_dir() else HERE.parent
HEADER = REPOSITORY / "cmd" / "liblockstep" / "lockstep.h"
LIBRARY = "lockstep.liblockstep"
SOURCE_SUFFIXES = {".go", ".s", ".c", ".h", ".ptx"}
# The oldest glibc that the library is tested on is 2.28.
OLDEST_GLIBC_MINOR = 28


def version() -> str:
    """The package has the library's version."""
    if not HEADER.exists():
        raise SystemExit(
            f"{HEADER} is missing: build the package within a whole checkout, as `pip wheel ./python` does"
        )
    return re.findall(r'#define LOCKSTEP_VERSION "(.+)"', HEADER.read_text(encoding="utf-8"))[0]


def go(*arguments: str | Path) -> str:
    """Runs the go command in the module, and gives what it prints."""
    if shutil.which("go") is None:
        raise SystemExit("building lockstep needs Go 1.26 on the PATH, and a C compiler. A built wheel needs neither")
    environment = os.environ | {"CGO_ENABLED": "1", "GOWORK": "off"}
    return subprocess.check_output(["go", *arguments], cwd=REPOSITORY, env=environment, text=True)


class SourceWithGo(sdist):
    """Adds the Go packages that the library is built from, with their files for every processor."""

    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        super().make_release_tree(base_dir, files)
        folders = go("list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", "./cmd/liblockstep")
        sources = {REPOSITORY / name for name in ("go.mod", "go.sum", "LICENSE")}
        for folder in filter(None, folders.splitlines()):
            sources.update(path for path in Path(folder).resolve().iterdir() if path.suffix in SOURCE_SUFFIXES)
        for source in sources:
            if not source.name.endswith("_test.go"):
                copy = Path(base_dir, GO_FOLDER, source.relative_to(REPOSITORY))
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, copy)


class BuildWithGo(build_ext):
    """The library is no extension module, but calling it one has setuptools put it in its place."""

    def get_ext_filename(self, fullname: str) -> str:
        return os.path.join(*fullname.split(".")) + ".so"

    def build_extension(self, ext: Extension) -> None:
        library = Path(self.get_ext_fullpath(ext.name)).resolve()
        go(
            "build",
            "-buildmode=c-shared",
            "-buildvcs=false",
            "-trimpath",
            "-ldflags=-s -w",
            "-o",
            library,
            "./cmd/liblockstep",
        )
        library.with_suffix(".h").unlink(missing_ok=True)  # cgo's own header
        shutil.copy(REPOSITORY / "LICENSE", library.parent)


class WheelForAnyPython(bdist_wheel):
    """ctypes ties the wheel to a platform, but not to a version of Python."""

    def get_tag(self) -> tuple[str, str, str]:
        platform = super().get_tag()[2]
        minors = self.glibc_minors()
        if minors and platform.startswith("linux_"):
            platform = platform.replace("linux", f"manylinux_2_{max(OLDEST_GLIBC_MINOR, *minors)}")
        return "py3", "none", platform

    def glibc_minors(self) -> list[int]:
        """The versions that the built library names. It needs no other library, so the newest gives its tag."""
        library = Path(self.get_finalized_command("build_ext").get_ext_fullpath(LIBRARY))
        content = library.read_bytes() if library.exists() else b""
        return [int(minor) for minor in re.findall(rb"\0GLIBC_2\.(\d+)", content)]


setup(
    version=version(),
    ext_modules=[Extension(LIBRARY, sources=[])],
    cmdclass={"build_ext": BuildWithGo, "bdist_wheel": WheelForAnyPython, "sdist": SourceWithGo},
)
