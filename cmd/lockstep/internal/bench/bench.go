// Package bench times every kernel beside the limit that the hardware sets for it.
package bench

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/fillkernel"
)

// Limit is the plain operation that a kernel cannot beat.
type Limit string

// The limits. The first three move as many bytes as the kernel writes.
const (
	Fill   Limit = "fill"
	Copy   Limit = "copy"
	Pinned Limit = "pinned copy"
	// Traffic is for a kernel that mostly reads: a copy whose reads and writes together are as many as the kernel's.
	Traffic Limit = "traffic"
	// Parts is for a mixed event: the benchmark of each of its sources, for that source's share of the bytes.
	Parts Limit = "its parts"
)

// Benchmark is one use of a kernel.
type Benchmark struct {
	Name  string
	Limit Limit
	// share is the part of the chosen size that it writes.
	share float64
	setUp func(*Rig) Job
}

// Job is a benchmark that is ready to be timed.
type Job struct {
	Items, Bytes int // written by one run, or for the limit Traffic read and written
	Run          func() error
	parts        []part // for the limit Parts
}

// part is some of a job's bytes, and the benchmark that makes only such.
type part struct {
	Benchmark
	bytes int
}

// Rig holds the memory of one benchmark.
type Rig struct {
	ctx   context.Context
	dev   backend.Device
	bytes int
	owned []io.Closer
	err   error
}

func (r *Rig) own(resource io.Closer, err error) {
	r.err = errors.Join(r.err, err)
	if err == nil {
		r.owned = append(r.owned, resource)
	}
}

// Close frees the memory.
func (r *Rig) Close() (err error) {
	for _, resource := range r.owned {
		err = errors.Join(err, resource.Close())
	}
	return err
}

// DefaultSize is far more than the device's caches hold.
func DefaultSize(info backend.Info) int {
	if info.HostMemory {
		return 256 << 20
	}
	return min(4<<30, info.Memory/4&^(1<<20-1))
}

// Prepare sets b up to write about size bytes. Close the Rig even after an error.
func (b Benchmark) Prepare(ctx context.Context, dev backend.Device, size int) (Job, *Rig, error) {
	rig := &Rig{ctx: ctx, dev: dev, bytes: int(float64(size) * b.share)}
	job := b.setUp(rig)
	return job, rig, rig.err
}

// Result is the speed of a benchmark and of its limit.
type Result struct {
	Name                string  `json:"name"`
	Items               int     `json:"items"`
	Bytes               int     `json:"bytes"`
	Seconds             float64 `json:"seconds"`
	Limit               Limit   `json:"limit"`
	LimitBytesPerSecond float64 `json:"limit_bytes_per_second"`
	OfLimit             float64 `json:"of_limit"`
	// TimesPortable is the gain over portable Go on as many workers, for a vector path.
	TimesPortable float64 `json:"times_portable,omitempty"`
}

// Measure times b, and then its limit. If portable is not nil it times b there too.
func (b Benchmark) Measure(ctx context.Context, dev, portable backend.Device, size int) (r Result, err error) {
	job, seconds, err := b.time(ctx, dev, size)
	if err != nil {
		return r, err
	}
	limitSeconds, err := b.timeLimit(ctx, dev, job, size)
	r = Result{b.Name, job.Items, job.Bytes, seconds, b.Limit, float64(job.Bytes) / limitSeconds, limitSeconds / seconds, 0}
	if err == nil && portable != nil {
		var slow float64
		_, slow, err = b.time(ctx, portable, size)
		r.TimesPortable = slow / seconds
	}
	return r, err
}

func (b Benchmark) timeLimit(ctx context.Context, dev backend.Device, job Job, size int) (seconds float64, err error) {
	if b.Limit != Parts {
		_, seconds, err = Benchmark{share: 1, setUp: limits[b.Limit]}.time(ctx, dev, job.Bytes)
		return seconds, err
	}
	for _, p := range job.parts {
		alone, taken, err := p.time(ctx, dev, size)
		if err != nil {
			return 0, err
		}
		seconds += taken * float64(p.bytes) / float64(alone.Bytes)
	}
	return seconds, nil
}

// time gives the median of several runs, after some to warm up.
func (b Benchmark) time(ctx context.Context, dev backend.Device, size int) (job Job, seconds float64, err error) {
	const enough, fewest = 100 * time.Millisecond, 3
	job, rig, err := b.Prepare(ctx, dev, size)
	for start := time.Now(); err == nil && time.Since(start) < enough/2; {
		err = job.Run()
	}
	var times []float64
	for start := time.Now(); err == nil && (len(times) < fewest || time.Since(start) < enough); {
		begun := time.Now()
		err = job.Run()
		times = append(times, max(time.Since(begun), 1).Seconds())
	}
	err = errors.Join(err, rig.Close())
	if err != nil {
		return job, 0, err
	}
	slices.Sort(times)
	return job, times[len(times)/2], nil
}

func copying(r *Rig, words int) Job {
	src := noise(r, words)
	return intoN(r, words, func(dst backend.Buffer[uint32]) error { return dst.CopyFrom(src) })
}

var limits = map[Limit]func(*Rig) Job{
	Fill: func(r *Rig) Job {
		return into(r, func(dst backend.Buffer[uint32]) error { return fillkernel.Fill(r.ctx, dst, 0x9E3779B9) })
	},
	Copy:    func(r *Rig) Job { return copying(r, r.bytes/4) },
	Traffic: func(r *Rig) Job { return copying(r, r.bytes/8) },
	Pinned: func(r *Rig) Job {
		// Pinning gigabytes takes seconds, so a large copy is made in parts.
		parts := (r.bytes-1)>>28 + 1
		src := noise(r, r.bytes/4/parts)
		host, err := backend.AllocPinned[uint32](r.dev, "benchmark", src.Len())
		r.own(host, err)
		return Job{Items: r.bytes / 4, Bytes: r.bytes, Run: func() (err error) {
			for range parts {
				err = errors.Join(err, src.Download(host.Data()))
			}
			return err
		}}
	},
}
