package suite

import (
	"context"
	"crypto/sha256"
	"io"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

// jobs are the kernels, each with the function that makes its inputs and its plain Go.
var jobs = []struct {
	name  string
	setUp func(*trial)
}{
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

	outputs []output
	owned   []io.Closer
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
	t.run = func() error { return kernel.Run(context.Background(), t.dev, items, args) }
}

type digest [sha256.Size]byte

// digestOfRun starts the outputs anew.
func (t *trial) digestOfRun() digest {
	for _, o := range t.outputs {
		Must(0, o.onDevice.Upload(o.onHost))
	}
	Must(0, t.run())
	hash := sha256.New()
	for _, o := range t.outputs {
		hash.Write(Values(o.onDevice))
	}
	return digest(hash.Sum(nil))
}

// runPlain gives each goroutine an equal share.
func (t *trial) runPlain(goroutines int) {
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
	for _, job := range jobs {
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
	for _, job := range jobs {
		trial := newTrial(Open(t, "cpu"), forTests, job.setUp)
		want, hash := trial.digestOfRun(), sha256.New()
		trial.runPlain(3)
		for _, o := range trial.outputs {
			hash.Write(o.onHost)
		}
		if isSame := digest(hash.Sum(nil)) == want; !isSame && !trial.hasOwnBits {
			t.Errorf("%s: plain Go gives other bits", job.name)
		}
		trial.close()
	}
}
