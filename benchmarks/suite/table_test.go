package suite

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/backend/cuda"
	"github.com/lockstep/lockstep/benchmarks/internal/timing"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

//go:embed peers
var peerSources embed.FS

// eachTable measures the chosen jobs, then those that show the cost of tallies and lists, and then those that call Together.
func eachTable(title string, headings []string, measure func(job) (note string, speeds []float64)) {
	for _, all := range [][]job{jobs, sharingJobs, tileJobs} {
		chosen := slices.DeleteFunc(slices.Clone(all), func(j job) bool { return !timing.IsChosen(j.name) })
		if len(chosen) == 0 {
			continue
		}
		results := timing.NewTable(title, headings...)
		for _, job := range chosen {
			note, speeds := measure(job)
			results.Add(job.name, note, speeds...)
		}
		results.End()
	}
}

func BenchmarkCPU(b *testing.B) {
	cores := runtime.GOMAXPROCS(0)
	headings, options := timing.CPUColumns()
	title := "Speed over plain Go, on one core but for the last column: " + Open(b, "cpu").Info().Model
	eachTable(title, headings, func(job job) (note string, speeds []float64) {
		var devices []backend.Device
		var plain *trial
		contestants := []func(){func() { plain.runPlain(1) }, func() { plain.runPlain(cores) }}
		for _, opts := range options {
			devices = append(devices, Must(cpu.Open(opts)))
			t := newTrial(devices[len(devices)-1], forCPU, job.setUp)
			Must(0, t.run())
			plain, contestants = t, append(contestants, func() { Must(0, t.run()) })
		}
		times := timing.Race(contestants...)
		for _, took := range times[2 : len(times)-1] {
			speeds = append(speeds, timing.Speed(took, times[0]))
		}
		for _, dev := range devices {
			Must(0, dev.Close())
		}
		return fmt.Sprintf("plain Go takes %v, and %v", times[0], times[1]), append(speeds, timing.Speed(times[len(times)-1], times[1]))
	})
}

// standIn is a GPU on which a peer can take the place of each kernel, and gets its arguments.
type standIn struct {
	backend.Driver
	peer       *backend.Program
	threads    int // or 0, for one to an item
	isOrdering bool
}

// A peer's list is not put in order, so it needs none of these.
var endsOfLists = regexp.MustCompile(`^(checkRoom|lengthen|(mark|enter)Child|countChildren|(count|move)Record|reduce_scan)$`)

func (s *standIn) Launch(l backend.Launch) error {
	switch isClearing := l.Program.Name == "fill_into"; {
	case s.peer == nil:
	case endsOfLists.MatchString(l.Program.Name) || isClearing && s.isOrdering:
		s.isOrdering = l.Program.Name != "lengthen"
		return nil
	case !isClearing:
		l = backend.Launch{
			Program: s.peer, Items: cmp.Or(s.threads, l.Items), Args: l.Args,
			ItemsPerThread: 1, ThreadsPerItem: l.ThreadsPerItem, QuickItems: true, Interrupted: l.Interrupted,
		}
	}
	return s.Driver.Launch(l)
}

// with does something while a peer stands in.
func (s *standIn) with(peer *backend.Program, threads int, do func()) {
	s.peer, s.threads = peer, threads
	do()
	s.peer = nil
}

func compilePeers(b *testing.B, file string, flags ...string) (ptx string) {
	dir := b.TempDir()
	Must(0, os.CopyFS(dir, peerSources))
	nvcc := exec.Command("nvcc", append(flags, "-O3", "-std=c++17", "-arch=native", "-ptx", "-o", "peer.ptx", filepath.Join("peers", file))...)
	nvcc.Dir = dir
	if output, err := nvcc.CombinedOutput(); errors.Is(err, exec.ErrNotFound) {
		b.Skip("not run: the peers need nvcc")
	} else if err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return string(Must(os.ReadFile(filepath.Join(dir, "peer.ptx"))))
}

func BenchmarkGPU(b *testing.B) {
	model := Open(b, "cuda").Info().Model
	gpu := &standIn{Driver: Must(cuda.NewDriver(cuda.Options{}))}
	dev := backend.NewDevice(gpu)
	defer dev.Close()
	literal, inexact := compilePeers(b, "literal.cu", "-fmad=false"), compilePeers(b, "usual.cu")
	eachTable("Speed over nvcc's: "+model, []string{"cuda"}, func(job job) (note string, speeds []float64) {
		t := newTrial(dev, forGPU, job.setUp)
		defer t.close()
		run, peer := func() { Must(0, t.run()) }, &backend.Program{Entry: "peer_" + t.usual.name, PTX: inexact}
		if t.usual.name == "" {
			peer = &backend.Program{Entry: "peer_" + job.name, PTX: literal}
			ours := t.digestOfRun()
			gpu.with(peer, 0, func() {
				if t.digestOfRun() != ours {
					b.Errorf("%s: the peer gives other bits", job.name)
				}
			})
		}
		run() // the driver compiles each on first use
		gpu.with(peer, t.usual.threads, run)
		times := timing.Race(run, func() { gpu.with(peer, t.usual.threads, run) })
		return fmt.Sprintf("%v, and nvcc's %v", times[0], times[1]), []float64{timing.Speed(times[0], times[1])}
	})
}
