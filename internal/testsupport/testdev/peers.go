package testdev

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// BesidePeers times a job of so many items on the GPU, and a smaller one on a core of each CPU
// path and on two cores. If LOCKSTEP_PEER is the program of benchmarks/kernels_peer.cu, or
// LOCKSTEP_CPU_PEER that of benchmarks/cpu_peer.cc, it also runs the job there, checks that the
// bits are the same, and reports our share of each peer's rate. If plain does the job as an
// ordinary Go program would, it reports our gain over that.
func BesidePeers[T any](b *testing.B, job string, items int, plain func(n int), prepare func(b *testing.B, dev backend.Device, n int) (run func() error, result backend.Buffer[T])) {
	measure := func(b *testing.B, dev backend.Device, n int) (rate float64, digest uint64) {
		run, result := prepare(b, dev, n)
		Must(0, run())
		digest = wordDigest(Values(result))
		for b.Loop() {
			Must(0, run())
		}
		rate = float64(b.N*n) / b.Elapsed().Seconds()
		b.ReportMetric(rate/1e6, "Mitems/s")
		return rate, digest
	}
	b.Run("cuda", func(b *testing.B) {
		rate, digest := measure(b, Open(b, "cuda"), items)
		if peer := os.Getenv("LOCKSTEP_PEER"); peer != "" {
			comparePeers(b, exec.Command(peer, job), rate, digest)
		}
	})
	const cpuShare = 1024
	n := items / cpuShare
	onCores := func(b *testing.B, path backend.Path, cores int) (rate float64, digest uint64) {
		dev := Must(cpu.Open(cpu.Options{Path: path, Workers: cores}))
		b.Cleanup(func() { Must(0, dev.Close()) })
		return measure(b, dev, n)
	}
	for _, path := range cpu.Paths() {
		var ofOneCore float64
		b.Run("cpu:"+string(path), func(b *testing.B) {
			rate, digest := onCores(b, path, 1)
			if ofOneCore = rate; plain != nil {
				b.ReportMetric(rate/plainRate(plain, n), "times-plain-Go")
			}
			if peer := os.Getenv("LOCKSTEP_CPU_PEER"); peer != "" && plain != nil && (path == backend.AVX2 || path == backend.AVX512) {
				comparePeers(b, exec.Command(peer, job, string(path), strconv.Itoa(n)), rate, digest)
			}
		})
		b.Run("cpu:"+string(path)+"/two-cores", func(b *testing.B) {
			if rate, _ := onCores(b, path, 2); ofOneCore > 0 {
				b.ReportMetric(rate/ofOneCore, "times-one-core")
			}
		})
	}
}

func plainRate(plain func(n int), n int) float64 {
	start, done := time.Now(), 0
	for ; time.Since(start) < time.Second; done += n {
		plain(n)
	}
	return float64(done) / time.Since(start).Seconds()
}

// wordDigest is a sum that the peers can make too.
func wordDigest[T any](values []T) (sum uint64) {
	for i, word := range memview.As[uint32](values) {
		sum += uint64(word) * uint64(2*i+1)
	}
	return sum
}

func comparePeers(b *testing.B, peer *exec.Cmd, rate float64, digest uint64) {
	var sameBits, usual float64
	var theirs uint64
	output, err := peer.CombinedOutput()
	if _, scanErr := fmt.Sscan(string(output), &sameBits, &usual, &theirs); err != nil || scanErr != nil {
		b.Fatalf("the peer failed: %v\n%s", err, output)
	}
	if theirs != digest {
		b.Errorf("the peer's bits are not ours: its digest is %d, and ours %d", theirs, digest)
	}
	b.ReportMetric(100*rate/sameBits, "%-of-same-bits")
	b.ReportMetric(100*rate/usual, "%-of-usual")
}
