#!/usr/bin/env bash
# Compiles every hand-written kernel again and compares the result with the committed PTX,
# then assembles all PTX for the oldest card that it is for, and for the newest that nvcc 12.4 knows.
set -euo pipefail
cd "$(dirname "$0")/.."
ptxas=$(dirname "$(command -v "${NVCC:-nvcc}")")/ptxas
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
go build -o "$scratch/lockstep-ptx" ./cmd/lockstep-ptx

find . -name '*.ptx' -not -path './build/*' -not -path '*/testdata/*' | sort >"$scratch/files"
find build/testkernels -name '*.ptx' | sort >>"$scratch/files"
[ -s "$scratch/files" ]
while read -r ptx; do
	if [ "$(basename "$ptx")" != lockstep_gen.ptx ]; then # a plain test checks those
		(cd "$(dirname "$ptx")" && "$scratch/lockstep-ptx" -rebuild "$(basename "$ptx" .ptx).cu")
	fi
	oldest=$(sed -n 's/^\.target //p' "$ptx")
	for card in "$oldest" sm_90; do
		"$ptxas" -arch $card -o "$scratch/kernel.cubin" "$ptx"
	done
	echo "$ptx is what its sources give, and assembles"
done <"$scratch/files"
