package testdev

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"sync"
	"testing"

	"github.com/lockstep/lockstep/backend"
)

// Steps is a loop of short steps, to be timed in a queue.
type Steps struct {
	Job     string // as benchmarks/steps_peer.cu names it
	InRound int
	// Ours gives the function that does a round of steps.
	Ours func(b *testing.B, dev backend.Device) (round func(context.Context))
	// Plain does a round with goroutines, as an ordinary Go program would. If it is nil, the CPU is not timed.
	Plain func()
}

// Benchmark times the steps on the GPU, beside the program of benchmarks/steps_peer.cu if LOCKSTEP_PEER
// names that. It then times them on all cores: beside plain Go, and in two programs at once.
func (s Steps) Benchmark(b *testing.B) {
	name := b.Name()
	b.Run("cuda", func(b *testing.B) {
		BesidePeer(b, s.timeOurs(b, "cuda"), s.Job)
	})
	if s.Plain == nil {
		return
	}
	var alone float64
	b.Run("cpu", func(b *testing.B) { alone = s.timeOurs(b, "cpu") })
	b.Run("plain", func(b *testing.B) {
		if plain := s.time(b, s.Plain); alone > 0 {
			b.ReportMetric(plain/alone, "times-ours")
		}
	})
	b.Run("crowded", func(b *testing.B) {
		var both [2]float64
		var programs sync.WaitGroup
		for k := range both {
			program := exec.Command(Must(os.Executable()), "-test.run", "^$", "-test.bench", "^"+name+"$/^cpu$", "-test.benchtime", "2s")
			programs.Go(func() { both[k] = microsecondsIn(b, program) })
		}
		programs.Wait()
		slower := max(both[0], both[1])
		if b.ReportMetric(slower, "us/step"); alone > 0 {
			b.ReportMetric(slower/alone, "times-alone")
		}
	})
}

func (s Steps) timeOurs(b *testing.B, device string) (microseconds float64) {
	dev := Open(b, device)
	round := s.Ours(b, dev)
	Must(0, backend.Queue(b.Context(), dev, func(ctx context.Context) error {
		const toBuildGraphs = 4
		for range toBuildGraphs {
			round(ctx)
		}
		microseconds = s.time(b, func() { round(ctx) })
		return nil
	}))
	return microseconds
}

func (s Steps) time(b *testing.B, round func()) (microseconds float64) {
	for b.Loop() {
		round()
	}
	microseconds = 1e6 * b.Elapsed().Seconds() / float64(b.N*s.InRound)
	b.ReportMetric(microseconds, "us/step")
	return microseconds
}

func microsecondsIn(b *testing.B, program *exec.Cmd) float64 {
	output, err := program.CombinedOutput()
	figure := regexp.MustCompile(`([\d.]+) us/(step|call)`).FindSubmatch(output)
	if err != nil || figure == nil {
		b.Error(fmt.Errorf("%v gave no time: %w\n%s", program, err, output))
		return 0
	}
	return Must(strconv.ParseFloat(string(figure[1]), 64))
}

// SumOfShares is plain Go's parallel loop. It gives each core an equal share of n, and adds up what they return.
func SumOfShares(n int, share func(lo, hi int) float64) (sum float64) {
	parts := make([]float64, runtime.GOMAXPROCS(0))
	var all sync.WaitGroup
	for k := range parts {
		all.Go(func() { parts[k] = share(k*n/len(parts), (k+1)*n/len(parts)) })
	}
	all.Wait()
	for _, part := range parts {
		sum += part
	}
	return sum
}
