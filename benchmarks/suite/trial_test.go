package suite

import (
	"context"
	"crypto/sha256"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

// job is a kernel, with the function that makes its inputs and its plain Go.
type job struct {
	name  string
	setUp func(*trial)
}

var jobs = []job{
	{"heat", setUpHeat}, {"plate", setUpPlate}, {"jacobi", setUpJacobi}, {"lbm", setUpLBM}, {"fir", setUpFIR},
	{"blur", setUpBlur}, {"sobel", setUpSobel}, {"gray", setUpGray}, {"median", setUpMedian}, {"histogram", setUpHistogram},
	{"gemm", setUpGemm}, {"transpose", setUpTranspose}, {"matvec", setUpMatvec}, {"vecmat", setUpVecmat}, {"cg", setUpCG},
	{"nbody", setUpNbody}, {"md", setUpMD}, {"kmeans", setUpKmeans},
	{"bfs", setUpBFS}, {"pagerank", setUpPagerank}, {"floyd", setUpFloyd},
	{"search", setUpSearch}, {"match", setUpMatch}, {"edits", setUpEdits},
	{"mandelbrot", setUpMandelbrot}, {"collatz", setUpCollatz}, {"option", setUpOption}, {"mcx", setUpMCX},
}

type scale int

const (
	forTests scale = iota
	forCPU
	forGPU
)

// trial is one job on one device.
type trial struct {
	*rand.Rand
	dev   backend.Device
	scale scale

	run func() error
	// plain does parts lo to hi-1 of the job as ordinary Go. It has the kernel's algorithm, its atomics too, in the loops that suit it.
	plain func(lo, hi int)
	parts int
	// hasOwnBits means that plain uses package math, or no FMA.
	hasOwnBits bool

	// usual is set if the kernel's peer is the usual, inexact CUDA.
	usual usual
	// beforeRun and beforePlain, if they are set, empty a list. That is timed too.
	beforeRun, beforePlain func()

	outputs     []output
	collections []collection
	owned       []io.Closer
}

// usual is a kernel of peers/usual.cu.
type usual struct {
	name    string
	threads int
}

// collection is a tally or a list.
type collection struct {
	clear func(context.Context) error
	write func(io.Writer)
	// sizes are the totals of the kernel's and of plain Go's, or their lengths.
	sizes func() (ours, plain float64)
}

type output struct {
	onHost   []byte // as it starts, until plain has run
	onDevice backend.Buffer[byte]
}

func newTrial(dev backend.Device, scale scale, setUp func(*trial)) *trial {
	t := &trial{Rand: rand.New(rand.NewPCG(1, 2)), dev: dev, scale: scale}
	setUp(t)
	return t
}

func (t *trial) close() {
	for _, resource := range t.owned {
		Must(0, resource.Close())
	}
}

func (t *trial) size(tests, cpu, gpu int) int { return []int{tests, cpu, gpu}[t.scale] }

func values[T any](n int, draw func() T) []T {
	list := make([]T, n)
	for i := range list {
		list[i] = draw()
	}
	return list
}

func (t *trial) byte() byte { return byte(t.Uint32()) }

func in[T any](t *trial, values []T) backend.Buffer[T] {
	b := Must(backend.AllocFrom(t.dev, "suite", values))
	t.owned = append(t.owned, b)
	return b
}

func out[T any](t *trial, values []T) backend.Buffer[T] {
	b := in(t, values)
	t.outputs = append(t.outputs, output{memview.Bytes(values), b.Bytes()})
	return b
}

func use[A any](t *trial, kernel *backend.Kernel[A], items int, args A) {
	t.parts = items
	t.run = func() error {
		if t.beforeRun != nil {
			t.beforeRun()
		}
		return kernel.Run(context.Background(), t.dev, items, args)
	}
}

type digest [sha256.Size]byte

// digestOfRun starts the outputs anew.
func (t *trial) digestOfRun() digest {
	for _, o := range t.outputs {
		Must(0, o.onDevice.Upload(o.onHost))
	}
	for _, c := range t.collections {
		Must(0, c.clear(context.Background()))
	}
	Must(0, t.run())
	return t.digestOf(func(o output) []byte { return Values(o.onDevice) })
}

func (t *trial) digestOf(bytes func(output) []byte) digest {
	hash := sha256.New()
	for _, o := range t.outputs {
		hash.Write(bytes(o))
	}
	for _, c := range t.collections {
		c.write(hash)
	}
	return digest(hash.Sum(nil))
}

// runPlain gives each goroutine an equal share.
func (t *trial) runPlain(goroutines int) {
	if t.beforePlain != nil {
		t.beforePlain()
	}
	var all sync.WaitGroup
	for k := range goroutines {
		all.Go(func() { t.plain(k*t.parts/goroutines, (k+1)*t.parts/goroutines) })
	}
	all.Wait()
}

func digestOn(dev backend.Device, setUp func(*trial)) digest {
	t := newTrial(dev, forTests, setUp)
	defer t.close()
	return t.digestOfRun()
}

func TestEveryDeviceGivesTheSameBits(t *testing.T) {
	runner := Must(kerneltest.OpenRunner())
	defer runner.Close()
	for _, job := range slices.Concat(jobs, sharingJobs, tileJobs) {
		want := digestOn(runner, job.setUp)
		t.Run(job.name, func(t *testing.T) {
			Each(t, func(t *testing.T, dev backend.Device) {
				if digestOn(dev, job.setUp) != want {
					t.Error("the bits differ from those of the PTX runner")
				}
			})
		})
	}
}

func TestPlainGoDoesTheSameJob(t *testing.T) {
	if Fuses() {
		t.Skip("not run: Go fuses products with sums in this build")
	}
	for _, job := range slices.Concat(jobs, sharingJobs, tileJobs) {
		trial := newTrial(Open(t, "cpu"), forTests, job.setUp)
		want := trial.digestOfRun()
		trial.runPlain(3)
		if trial.digestOf(func(o output) []byte { return o.onHost }) != want && !trial.hasOwnBits {
			t.Errorf("%s: plain Go gives other bits", job.name)
		}
		for _, c := range trial.collections { // plain Go's sums are rounded at every step
			if ours, plain := c.sizes(); math.Abs(ours-plain) > 1e-4*math.Abs(ours) && !trial.hasOwnBits {
				t.Errorf("%s: plain Go collects %v, and the kernel %v", job.name, plain, ours)
			}
		}
		trial.close()
	}
}
