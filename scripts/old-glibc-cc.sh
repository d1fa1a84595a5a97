#!/usr/bin/env bash
# Prints the path of a C compiler that links against glibc 2.28, that of RHEL 8. The first call installs it from conda-forge.
set -euo pipefail
prefix=${LOCKSTEP_TOOLS:-$HOME/.cache/lockstep-tools}/glibc
cc=$prefix/bin/x86_64-conda-linux-gnu-gcc
if [ ! -x "$cc" ]; then
	command -v micromamba >/dev/null || { echo "install micromamba, or set CC to a compiler for glibc 2.28 or older" >&2; exit 1; }
	micromamba create -qy -p "$prefix" -c conda-forge gcc_impl_linux-64 sysroot_linux-64=2.28 >&2
fi
# As it comes, it would have every program look for libraries in its own folder.
sed -i 's/%{!static:-rpath [^}]*}//' "$prefix"/lib/gcc/*/*/specs
echo "$cc"
