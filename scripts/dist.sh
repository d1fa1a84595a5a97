#!/usr/bin/env bash
# Builds the release archives, the wheel and the sdist in dist/. Run it on linux/amd64, with a python that has pip and setuptools.
# CC, if it is set, must link against glibc 2.28 or older.
set -euo pipefail
cd "$(dirname "$0")/.."
version=$1
CC=${CC:-$(scripts/old-glibc-cc.sh)}
export CC
rm -rf dist
for target in linux/amd64 linux/arm64 darwin/arm64 windows/amd64; do
	os=${target%/*} arch=${target#*/} cgo=0
	[ "$target" != linux/amd64 ] || cgo=1 # only this one has CUDA and the C library
	name=lockstep-$version-$os-$arch
	mkdir -p "dist/$name"
	GOOS=$os GOARCH=$arch CGO_ENABLED=$cgo go build -trimpath -ldflags "-s -w -X main.release=$version" -o "dist/$name/" ./cmd/lockstep
	[ $cgo = 0 ] || scripts/install-library.sh "dist/$name"
	cp -r LICENSE README.md CHANGELOG.md docs "dist/$name/"
	if [ "$os" = windows ]; then
		(cd dist && zip -qr "$name.zip" "$name")
	else
		tar -C dist -czf "dist/$name.tar.gz" "$name"
	fi
	rm -r "dist/$name"
done
# The wheel is built from the sdist, which shows that to be whole.
(cd python && python -c 'from setuptools import build_meta; build_meta.build_sdist("../dist")' >/dev/null)
python -m pip wheel -q --no-build-isolation --no-deps --no-cache-dir -w dist dist/lockstep_gpu-*.tar.gz
(cd dist && sha256sum lockstep* | tee SHA256SUMS)
