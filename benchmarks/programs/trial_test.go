package programs

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

// program has the function that makes a program's inputs, and sets the run and plain of a trial.
type program struct {
	name  string
	setUp func(*trial)
}

type scale int

const (
	forTests scale = iota
	forCPU
	forGPU
)

// trial is one program on one device.
type trial struct {
	*rand.Rand
	dev   backend.Device
	scale scale

	// run does the whole job on the device, and plain does it as ordinary Go on one core.
	// Both leave the inputs as they are, and give the same outputs each time.
	run   func(context.Context) error
	plain func()

	files   map[string][]byte // what the peer reads, by name
	outputs []output
	owned   []io.Closer
}

type output struct {
	name     string
	onHost   []byte // which plain writes
	onDevice backend.Buffer[byte]
	// distance is the root of the sum of the squared differences, over that of ours alone.
	distance func(ours, other []byte) float64
	// tolerance is the distance that plain Go and the peer may have, since they round in their own ways. Our devices may have none.
	tolerance float64
}

func newTrial(dev backend.Device, scale scale, p program) *trial {
	t := &trial{Rand: rand.New(rand.NewPCG(1, 2)), dev: dev, scale: scale, files: map[string][]byte{}}
	p.setUp(t)
	return t
}

func (t *trial) mustRun() { Must(0, t.run(context.Background())) }

func (t *trial) close() {
	for _, resource := range t.owned {
		Must(0, resource.Close())
	}
}

// own has the trial close something at its end.
func (t *trial) own(resource io.Closer) { t.owned = append(t.owned, resource) }

// size chooses a number by the scale, and passes it to the peer.
func (t *trial) size(name string, tests, cpu, gpu int) int {
	n := []int{tests, cpu, gpu}[t.scale]
	t.files[name] = memview.Bytes([]int64{int64(n)})
	return n
}

func values[T any](n int, draw func() T) []T {
	list := make([]T, n)
	for i := range list {
		list[i] = draw()
	}
	return list
}

// in copies an input to the device, and passes it to the peer.
func in[T any](t *trial, name string, values []T) backend.Buffer[T] {
	b := Must(backend.AllocFrom(t.dev, name, values))
	t.own(b)
	t.files[name] = memview.Bytes(values)
	return b
}

type number interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~int | ~float32 | ~float64
}

// out makes the buffer for an output, which plain writes to values.
func out[T number](t *trial, name string, values []T, tolerance float64) backend.Buffer[T] {
	b := in(t, name, values)
	t.outputs = append(t.outputs, output{name, memview.Bytes(values), b.Bytes(), distance[T], tolerance})
	return b
}

func distance[T number](ourBytes, otherBytes []byte) float64 {
	ours, other := memview.As[T](ourBytes), memview.As[T](otherBytes)
	var differences, sizes float64
	for k, x := range ours {
		difference := float64(x) - float64(other[k])
		differences += difference * difference
		sizes += float64(x) * float64(x)
	}
	return math.Sqrt(differences / sizes)
}

// agreesWith checks that other has what the device's last run left in the output. An output of only zeros, or with a NaN, agrees with nothing.
func (o output) agreesWith(other []byte) error {
	if d := o.distance(Values(o.onDevice), other); !(d <= o.tolerance) {
		return fmt.Errorf("%s is at a distance of %.3g from ours, and may be at %g", o.name, d, o.tolerance)
	}
	return nil
}
