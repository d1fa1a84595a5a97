#!/usr/bin/env bash
# Follows docs/cuda-kernel.md to the letter in an empty folder; it needs nvcc. For a
# GPU node it leaves build/walkthrough/exact.test, and misrounded.test, which must fail there.
set -euo pipefail
LOCKSTEP=$(cd "$(dirname "$0")/.." && pwd)
export LOCKSTEP
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

sed -n '/^```sh$/,/^```$/{/^```/d;p}' "$LOCKSTEP/docs/cuda-kernel.md" >steps.sh
bash -e steps.sh

cd absorb
flags=(-c -trimpath -ldflags '-s -w')
go test "${flags[@]}" -o "$LOCKSTEP/build/walkthrough/exact.test"
sed -i 's/cumath.FMA(path, p.Mom\[axis\], p.Pos\[axis\])/float32(path*p.Mom[axis]) + p.Pos[axis]/' absorb.go
grep -q 'float32(path' absorb.go
go test "${flags[@]}" -o "$LOCKSTEP/build/walkthrough/misrounded.test"
