#!/usr/bin/env bash
# Builds the C library on Linux, and installs it with its header, CMake and pkg-config files: install-library.sh PREFIX
set -euo pipefail
mkdir -p "$1"
prefix=$(cd "$1" && pwd)
cd "$(dirname "$0")/../cmd/liblockstep"
version=$(sed -n 's/^#define LOCKSTEP_VERSION "\(.*\)"/\1/p' lockstep.h)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp package/exports.map "$work/"
CGO_ENABLED=1 go build -buildmode=c-shared -trimpath -o "$work/liblockstep.so" \
	-ldflags "-s -w -extldflags '-Wl,-soname,liblockstep.so.1 -Wl,--version-script=$work/exports.map'" .
for file in lockstep.pc lockstep-config.cmake lockstep-config-version.cmake; do
	sed "s/@VERSION@/$version/" "package/$file" >"$work/$file"
done

install -D "$work/liblockstep.so" "$prefix/lib/liblockstep.so.1"
ln -sf liblockstep.so.1 "$prefix/lib/liblockstep.so"
install -D -m 644 -t "$prefix/include" lockstep.h
install -D -m 644 -t "$prefix/lib/pkgconfig" "$work/lockstep.pc"
install -D -m 644 -t "$prefix/lib/cmake/lockstep" "$work"/*.cmake
