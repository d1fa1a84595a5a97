#!/usr/bin/env bash
# Checks that the Linux archive and the wheel in dist/ need no glibc after 2.28, and runs them on that one.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -C "$work" --strip-components=1 -xzf dist/lockstep-*-linux-amd64.tar.gz
python -m zipfile -e dist/lockstep_gpu-*-py3-none-manylinux_2_28_x86_64.whl "$work/wheel"

for file in lockstep lib/liblockstep.so.1 wheel/lockstep/liblockstep.so; do
	newest=$(readelf -V "$work/$file" | grep -o 'GLIBC_2\.[0-9]*' | cut -d. -f2 | sort -n | tail -1)
	[ "$newest" -le 28 ] || { echo "$file needs glibc 2.$newest" >&2; exit 1; }
	if readelf -d "$work/$file" | grep -E 'RPATH|RUNPATH' >&2; then exit 1; fi
done

cc=$(scripts/old-glibc-cc.sh)
libraries=$("$cc" -print-sysroot)/lib64
on_old_glibc() { "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries:$work/lib" "$@"; }
on_old_glibc "$work/lockstep" conform --device cpu --run torch/recorded | grep -F ' 0 failed'
cat >"$work/load.c" <<'C'
#include <dlfcn.h>
#include <stddef.h>

int main(int, char **arguments) {
	void *library = dlopen(arguments[1], RTLD_NOW), *device;
	int (*open_device)(const char *, void **) = library ? dlsym(library, "lockstep_device_open") : NULL;
	return !open_device || open_device("cpu", &device);
}
C
"$cc" "$work/load.c" -o "$work/load" -ldl
on_old_glibc "$work/load" "$work/lib/liblockstep.so.1"
on_old_glibc "$work/load" "$work/wheel/lockstep/liblockstep.so"
echo "the archive and the wheel run on glibc 2.28"
