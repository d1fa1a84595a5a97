package programs

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/benchmarks/internal/timing"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

//go:embed peers
var peerSources embed.FS

func chosen() []program {
	return slices.DeleteFunc(slices.Clone(programs), func(p program) bool { return !timing.IsChosen(p.name) })
}

func BenchmarkCPU(b *testing.B) {
	headings, devices := timing.CPUColumns()
	table := timing.NewTable("Speed over plain Go on one core: "+Open(b, "cpu").Info().Model, headings...)
	defer table.End()
	for _, p := range chosen() {
		times := timeOnCPUs(b, p, devices)
		var speeds []float64
		for _, took := range times[1:] {
			speeds = append(speeds, timing.Speed(took, times[0]))
		}
		table.Add(p.name, fmt.Sprint("plain Go takes ", times[0]), speeds...)
	}
}

// timeOnCPUs gives the time of plain Go, and then that of each device.
func timeOnCPUs(b *testing.B, p program, devices []cpu.Options) []time.Duration {
	var last *trial
	contestants := []func(){func() { last.plain() }}
	for _, options := range devices {
		dev := Must(cpu.Open(options))
		defer dev.Close()
		last = newTrial(dev, forCPU, p)
		last.mustRun()
		contestants = append(contestants, last.mustRun)
	}
	times := timing.Race(contestants...)
	for _, o := range last.outputs {
		if err := o.agreesWith(o.onHost); err != nil {
			b.Errorf("%s, in plain Go: %v", p.name, err)
		}
	}
	return times
}

func BenchmarkGPU(b *testing.B) {
	dev := Open(b, "cuda")
	peers := compilePeers(b)
	table := timing.NewTable("Speed over CUDA's: "+dev.Info().Model, "cuda")
	defer table.End()
	for _, p := range chosen() {
		t := newTrial(dev, forGPU, p)
		t.mustRun() // the driver compiles each kernel on first use
		ours := timing.Race(t.mustRun)[0]
		theirs, err := t.runPeer(filepath.Join(peers, p.name))
		if err != nil {
			b.Errorf("%s, in CUDA: %v", p.name, err)
		}
		if theirs > 0 {
			table.Add(p.name, fmt.Sprintf("%v, and CUDA's %v", ours, theirs), timing.Speed(ours, theirs))
		}
		t.close()
	}
}

// compilePeers gives a folder with a binary for each chosen program.
func compilePeers(b *testing.B) (dir string) {
	if _, err := exec.LookPath("nvcc"); err != nil {
		b.Skip("not run: the peers need nvcc")
	}
	dir = b.TempDir()
	Must(0, os.CopyFS(dir, peerSources))
	var all sync.WaitGroup
	for _, p := range chosen() {
		all.Go(func() {
			nvcc := exec.Command("nvcc", "-O3", "-std=c++17", "-arch=native", "-o", p.name, filepath.Join("peers", p.name+".cu"), "-lcublas")
			nvcc.Dir = dir
			if output, err := nvcc.CombinedOutput(); err != nil {
				b.Errorf("%s: %v\n%s", p.name, err, output)
			}
		})
	}
	all.Wait()
	return dir
}

// runPeer passes the trial's arrays to a peer as files, and checks the outputs that it writes back. See peers/job.cuh.
func (t *trial) runPeer(binary string) (time.Duration, error) {
	dir := binary + ".arrays"
	Must(0, os.Mkdir(dir, 0o755))
	defer os.RemoveAll(dir)
	for name, bytes := range t.files {
		Must(0, os.WriteFile(filepath.Join(dir, name), bytes, 0o644))
	}
	printed, err := exec.Command(binary, dir).CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("%w\n%s", err, printed)
	}
	took, err := time.ParseDuration(strings.TrimSpace(string(printed)))
	for _, o := range t.outputs {
		err = errors.Join(err, o.agreesWith(Must(os.ReadFile(filepath.Join(dir, o.name)))))
	}
	return took, err
}
