#!/usr/bin/env bash
# Builds build/gpu-bundle.tar.gz: all that a GPU node without Go needs to run the tests and benchmarks.
set -euo pipefail
cd "$(dirname "$0")/.."
bundle=build/gpu-bundle
rm -rf "$bundle"
mkdir -p "$bundle/tests"
export CGO_ENABLED=1
flags=(-trimpath -ldflags '-s -w' -overlay build/testkernels/overlay.json)

go build "${flags[@]}" -o "$bundle/lockstep" ./cmd/lockstep
# Every package with a test that opens a GPU.
for package in $(grep -rlE --include='*_test.go' '\bEach\(t,|Open\(t, "cuda"\)|conformance\.Check\(|kerneltest\.Check' . | xargs dirname | grep -v '^./build' | sort -u); do
	go test -c "${flags[@]}" -o "$bundle/tests/${package##*/}.test" "$package"
done
GOEXPERIMENT=cgocheck2 go test -c -race "${flags[@]}" -o "$bundle/race.test" ./conformance/cases
GOEXPERIMENT=cgocheck2 go test -c -race "${flags[@]}" -o "$bundle/queue_race.test" ./backend
cp -r benchmarks/*_peer.cu benchmarks/*_peer.py cmd/lockstep-ptx/include "$bundle/"
install -D -m 644 -t "$bundle/suite/peers" benchmarks/suite/peers/kmath.cuh
[ ! -x build/cpu_peer ] || cp build/cpu_peer "$bundle/"
cp scripts/gpu-run.sh "$bundle/run"
tar -C build -czf build/gpu-bundle.tar.gz gpu-bundle
echo "Unpack build/gpu-bundle.tar.gz on the GPU node, and run gpu-bundle/run."
