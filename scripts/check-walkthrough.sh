#!/usr/bin/env bash
# Follows docs/your-kernel.md to the letter in an empty folder; it needs nvcc. For a
# GPU node it leaves build/walkthrough/exact.test, and misrounded.test, which must fail there.
set -euo pipefail
LOCKSTEP=$(cd "$(dirname "$0")/.." && pwd)
export LOCKSTEP
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# A block marked sh is run; one under a line such as "Save as `main.go`:" is saved.
awk '
	/^Save as `[^`]+`/ { split($0, quoted, "`"); file = quoted[2] }
	/^```/ && open { if (file) print "END_OF_FILE"; open = wanted = 0; file = ""; next }
	/^```/ { open = 1; wanted = file || $0 == "```sh"; if (file) print "cat >" file " <<\047END_OF_FILE\047"; next }
	open && wanted
' "$LOCKSTEP/docs/your-kernel.md" >steps.sh
bash -e steps.sh

cd absorb
flags=(-c -trimpath -ldflags '-s -w')
go test "${flags[@]}" -o "$LOCKSTEP/build/walkthrough/exact.test"
sed -i 's/cumath.FMA(path, p.Mom\[axis\], p.Pos\[axis\])/float32(path*p.Mom[axis]) + p.Pos[axis]/' absorb.go
grep -q 'float32(path' absorb.go
go test "${flags[@]}" -o "$LOCKSTEP/build/walkthrough/misrounded.test"
