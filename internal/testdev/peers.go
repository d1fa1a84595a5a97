package testdev

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memview"
)

// BesidePeers times a job of so many items on the GPU, and a smaller one on the
// CPU. If LOCKSTEP_PEER is the program of benchmarks/kernels_peer.cu, it also
// runs that job there, checks that the bits are the same, and reports our share of each peer's rate.
func BesidePeers[T any](b *testing.B, job string, items int, prepare func(b *testing.B, dev backend.Device, n int) (run func() error, result backend.Buffer[T])) {
	const cpuShare = 1024
	for _, on := range []struct {
		device string
		items  int
	}{{"cuda", items}, {"cpu", items / cpuShare}} {
		b.Run(on.device, func(b *testing.B) {
			run, result := prepare(b, Open(b, on.device), on.items)
			Must(0, run())
			digest := wordDigest(Values(result))
			for b.Loop() {
				Must(0, run())
			}
			rate := float64(b.N*on.items) / b.Elapsed().Seconds()
			b.ReportMetric(rate/1e6, "Mitems/s")
			if peer := os.Getenv("LOCKSTEP_PEER"); peer != "" && on.device == "cuda" {
				comparePeers(b, exec.Command(peer, job), rate, digest)
			}
		})
	}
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
