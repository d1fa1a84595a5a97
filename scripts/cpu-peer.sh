#!/usr/bin/env bash
# Builds build/cpu_peer, the ISPC peer of the Asian and slab kernels. It needs ispc 1.17 or later, and g++.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for pair in avx2:avx2-i32x8 avx512:avx512skx-i32x16; do
	ispc -O3 --pic --wno-perf --target="${pair#*:}" -DTARGET="${pair%:*}" benchmarks/cpu_peer.ispc -o "$work/${pair%:*}.o"
done
awk 'NR > 1 { print "{" $2 ", " $3 ", " $4 "}," }' internal/gpumodel/specialunit/testdata/sine_unit.tsv >"$work/segments.inc"
mkdir -p build
g++ -O2 -std=c++17 -static -I "$work" benchmarks/cpu_peer.cc "$work"/*.o -o build/cpu_peer
