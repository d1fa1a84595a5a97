package suite

import (
	"cmp"
	"embed"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/backend/cuda"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

var (
	only     = flag.String("jobs", "", "time only the jobs that match this regular expression")
	patience = flag.Duration("each", 200*time.Millisecond, "the time to spend on each figure")
)

//go:embed peers
var peerSources embed.FS

// race times the contestants by turns, so that what else the machine does falls on all alike, and gives the median of each.
func race(contestants ...func()) []time.Duration {
	const rounds = 3
	times := make([][]time.Duration, len(contestants))
	for range rounds {
		for k, run := range contestants {
			for start := time.Now(); time.Since(start) < *patience/rounds; {
				before := time.Now()
				run()
				times[k] = append(times[k], time.Since(before))
			}
		}
	}
	medians := make([]time.Duration, len(contestants))
	for k := range times {
		slices.Sort(times[k])
		medians[k] = times[k][len(times[k])/2]
	}
	return medians
}

// table prints a row of speeds for each job as it comes, and at the end their geometric means and the least of them.
type table struct{ columns [][]float64 }

func newTable(title string, headings ...string) *table {
	fmt.Printf("\n%s\n%-14s", title, "")
	for _, heading := range headings {
		fmt.Printf("%12s", heading)
	}
	fmt.Println()
	return &table{make([][]float64, len(headings))}
}

func (t *table) add(name, note string, speeds ...float64) {
	fmt.Printf("%-14s", name)
	for k, speed := range speeds {
		t.columns[k] = append(t.columns[k], speed)
		fmt.Printf("%12.2f", speed)
	}
	fmt.Printf("   %s\n", note)
}

func (t *table) end() {
	means, leasts := fmt.Sprintf("%-14s", "mean"), fmt.Sprintf("%-14s", "least")
	for _, column := range t.columns {
		var logs float64
		for _, speed := range column {
			logs += math.Log(speed)
		}
		means += fmt.Sprintf("%12.2f", math.Exp(logs/float64(len(column))))
		leasts += fmt.Sprintf("%12.2f", slices.Min(column))
	}
	fmt.Printf("%s\n%s\n", means, leasts)
}

func speed(ours, peer time.Duration) float64 { return float64(peer) / float64(ours) }

// eachTable measures the chosen jobs, then those that show the cost of tallies and lists, and then those that call Together.
func eachTable(title string, headings []string, measure func(job) (note string, speeds []float64)) {
	for _, all := range [][]job{jobs, sharingJobs, tileJobs} {
		chosen := slices.DeleteFunc(slices.Clone(all), func(j job) bool { return !regexp.MustCompile(*only).MatchString(j.name) })
		if len(chosen) == 0 {
			continue
		}
		results := newTable(title, headings...)
		for _, job := range chosen {
			note, speeds := measure(job)
			results.add(job.name, note, speeds...)
		}
		results.end()
	}
}

func BenchmarkCPU(b *testing.B) {
	cores := runtime.GOMAXPROCS(0)
	var headings []string
	var options []cpu.Options
	for _, path := range cpu.Paths() {
		headings, options = append(headings, string(path)), append(options, cpu.Options{Path: path, Workers: 1})
	}
	headings, options = append(headings, "cpu", fmt.Sprint(cores, " cores")), append(options, cpu.Options{Workers: 1}, cpu.Options{})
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
		times := race(contestants...)
		for _, took := range times[2 : len(times)-1] {
			speeds = append(speeds, speed(took, times[0]))
		}
		for _, dev := range devices {
			Must(0, dev.Close())
		}
		return fmt.Sprintf("plain Go takes %v, and %v", times[0], times[1]), append(speeds, speed(times[len(times)-1], times[1]))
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
		times := race(run, func() { gpu.with(peer, t.usual.threads, run) })
		return fmt.Sprintf("%v, and nvcc's %v", times[0], times[1]), []float64{speed(times[0], times[1])}
	})
}
