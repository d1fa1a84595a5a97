#!/usr/bin/env bash
# Runs the GPU bundle: run [STEP...]. With no step it runs test, race and bench.
#   test        the tests, which write gpu_record.json and kmath_digests.json if every kernel passes
#   race        64 goroutines on one device, and queues, under the race detector and cgocheck2
#   bench       lockstep bench on the GPU, and cuRAND if nvcc is here
#   suite       the untuned kernels and programs, beside nvcc on the GPU and beside plain Go on the CPU
#   bench_go    the kernels that are written in Go, beside their peers in CUDA C++ and beside those written by hand; it needs nvcc
#   steps       loops of short steps in queues, beside CUDA's streams and graphs and beside plain Go; it needs nvcc
#   libraries   sorts and matrix products, beside CUB and cuBLAS, and on the CPU beside OpenBLAS and Go's own; it needs nvcc and NumPy
#   bench_cub   the reductions beside CUB's; it needs nvcc
#   bench_cpu   lockstep bench on all cores and on one core of each vector path, and the examples beside ISPC
#   sanitize    compute-sanitizer's memcheck and racecheck over every kernel, and over those that fail
#   exhaustive  package cumath against CUDA on all 2^32 inputs
#   kmath       package kmath on all 2^32 inputs and a million of float64, in 15 minutes of 16 cores
#   soak        three minutes of new seeds
# Logs go to $RESULTS, by default ./results.
set -uo pipefail
here=$(cd "$(dirname "$0")" && pwd)
results=${RESULTS:-$PWD/results}
mkdir -p "$results"
export LOCKSTEP_REQUIRE_GPU=1

step_test() {
	local status=0 test
	for test in "$here"/tests/*.test; do
		LOCKSTEP_RECORD="$results/gpu_record.json" "$test" -test.v || status=1
	done
	"$here/lockstep" conform --device cuda && return $status
}

step_race() {
	"$here/race.test" -test.v -test.run 'Goroutines|Contract' && "$here/queue_race.test" -test.v -test.run '(GoroutinesQueue|InAQueue|EndsAQueue)/cuda'
}

step_bench() {
	"$here/lockstep" bench --device cuda || return
	if command -v nvcc >/dev/null; then
		nvcc -O3 -arch=native "$here/curand_peer.cu" -lcurand -o "$here/curand_peer" && "$here/curand_peer" || return
	else
		echo "cuRAND was not timed: no nvcc"
	fi
}

step_suite() { "$here/tests/suite.test" -test.run '^$' -test.bench 'GPU|CPU' && "$here/tests/programs.test" -test.run '^$' -test.bench 'GPU|CPU'; }

step_steps() {
	local test
	nvcc -O3 -std=c++17 -arch=native "$here/steps_peer.cu" -o "$here/steps_peer" || return
	for test in suite cg md; do
		LOCKSTEP_PEER="$here/steps_peer" "$here/tests/$test.test" -test.run '^$' -test.bench Steps || return
	done
}

step_bench_go() {
	local job
	nvcc -O3 -std=c++17 -arch=native -I "$here/include" "$here/kernels_peer.cu" -o "$here/kernels_peer" || return
	for job in asian slab ising axpy; do
		LOCKSTEP_PEER="$here/kernels_peer" "$here/tests/$job.test" -test.run '^$' -test.bench /cuda -test.benchtime 2s || return
	done
	"$here/tests/builtin.test" -test.run '^$' -test.bench .
}

step_bench_cub() {
	nvcc -O3 -std=c++17 -arch=native -I "$here/include" "$here/cub_peer.cu" -o "$here/cub_peer" || return
	"$here/lockstep" bench --device cuda --run '^reduce/' --json >"$results/reduce.json" || return
	# The peer takes the name, the items and the seconds of each of ours.
	grep -E '"(name": "reduce/|items"|seconds")' "$results/reduce.json" | cut -d: -f2 | tr -d '",' | "$here/cub_peer"
}

step_libraries() {
	nvcc -O3 -std=c++17 -arch=native "$here/libraries_peer.cu" -lcublas -o "$here/libraries_peer" || return
	export LOCKSTEP_OPENBLAS=$here/openblas_peer.py
	LOCKSTEP_PEER="$here/libraries_peer" "$here/tests/reduce.test" -test.run '^$' -test.bench Sort || return
	LOCKSTEP_PEER="$here/libraries_peer" "$here/tests/linalg.test" -test.run '^$' -test.bench . -test.benchtime 0.2s
}

step_bench_cpu() {
	local path job
	local on_one_core='torch/[a-z_]*$|cerenkov|scint|(uint32|uniform|normal)/stream|/states|lookup/float/|pytorch/(randn|rand)/float32'
	"$here/lockstep" bench --device cpu --run 'torch/(disc|sphere)$|uint32/stream|normal/stream|/states|exact' || return
	for path in $("$here/lockstep" devices | grep -o '^cpu:avx[0-9]*'); do
		"$here/lockstep" bench --device "$path" --workers 1 --run "$on_one_core" || return
	done
	"$here/tests/reduce.test" -test.run '^$' -test.bench SumOnOneCore || return
	if [ -x "$here/cpu_peer" ]; then
		export LOCKSTEP_CPU_PEER=$here/cpu_peer
	else
		echo "ISPC was not timed: the bundle was made before make cpu-peer"
	fi
	for job in asian slab; do
		"$here/tests/$job.test" -test.run '^$' -test.bench /cpu:avx || return
	done
}

step_sanitize() {
	local tool test
	for tool in memcheck racecheck; do
		compute-sanitizer --tool "$tool" --error-exitcode 1 "$here/lockstep" conform --device cuda || return
	done
	compute-sanitizer --tool racecheck --error-exitcode 1 "$here/tests/reduce.test" -test.run '(OfEach|OfEvery|Known)/cuda' || return
	compute-sanitizer --tool racecheck --error-exitcode 1 "$here/tests/fft.test" -test.run EveryDevice || return
	compute-sanitizer --tool racecheck --error-exitcode 1 "$here/tests/backend.test" -test.run 'TheLowestT/cuda' || return
	for tool in memcheck racecheck; do
		compute-sanitizer --tool "$tool" --error-exitcode 1 "$here/tests/reduce.test" -test.run '(TallyAgainst|ManyFixed|BadTerm|ListHas|FailedRun|LaterKernel|AtomicMin|ALoopOver).*/cuda' || return
	done
	for test in asian slab ising dose cascade transport cg heat md fft axpy kmath backend suite programs; do
		compute-sanitizer --error-exitcode 1 "$here/tests/$test.test" -test.run 'EveryDevice|LowestFailingItem/cuda|PastItsBuffer/cuda|CheckedVersion/cuda|Grid.*/cuda|RefillDo.*/cuda|InAQueue.*/cuda' || return
	done
}

step_exhaustive() { LOCKSTEP_EXHAUSTIVE=1 "$here/tests/cases.test" -test.v -test.run TestMathOnAllInputs; }

step_kmath() { LOCKSTEP_EXHAUSTIVE=1 "$here/tests/kmath.test" -test.v -test.timeout 0 -test.run 'AgainstMathBig|Float32'; }

step_soak() { "$here/lockstep" conform --device cuda --seed 1000 --for 3m; }

[ $# -gt 0 ] || set -- test race bench
failed=0
for step in "$@"; do
	if "step_$step" >"$results/$step.log" 2>&1; then
		echo "$step: passed; see $results/$step.log"
	else
		echo "$step: FAILED; see $results/$step.log"
		tail -n 30 "$results/$step.log"
		failed=1
	fi
done
exit $failed
