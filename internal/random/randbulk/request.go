// Package randbulk checks a request for random values, and cuts it into the
// rectangles that the kernels of either generator can fill.
package randbulk

import (
	"context"
	"errors"
	"iter"
	"math"
	"math/bits"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/queued"
	"github.com/lockstep/lockstep/internal/random/randconv"
	"github.com/lockstep/lockstep/variate"
)

// Patch is a rectangle of a request: whole rows, or a part of one.
type Patch struct {
	Out  backend.Buffer[uint32]
	Form randconv.Form
	// Subsequence is that of the first row.
	Seed, Subsequence, Offset uint64
	// Column is the index of the first value in its row. For normals it is even.
	Column       uint64
	Rows, Length int
	HostOrder    bool
}

// Generator launches the kernel that fills a patch.
type Generator func(context.Context, Patch) error

// FormOf checks a distribution.
func FormOf[T variate.Value](dist variate.Dist[T]) (randconv.Form, error) {
	switch any(dist) {
	case variate.Uint32:
		return randconv.Words, nil
	case variate.Uniform:
		return randconv.Uniforms, nil
	case variate.Normal:
		return randconv.Normals, nil
	case variate.Uniform64:
		return randconv.Uniforms64, nil
	}
	return 0, inputerr.Errorf("dist: %q is not a distribution of %T", string(dist), T(0))
}

// request is checked options, with every default filled in.
type request[T variate.Value] struct {
	variate.Options
	form      randconv.Form
	generator Generator
}

func newRequest[T variate.Value](g Generator, dist variate.Dist[T], o variate.Options) (*request[T], error) {
	form, err := FormOf(dist)
	if err != nil {
		return nil, err
	}
	if o.HostOrder && form == randconv.Normals {
		form = randconv.HostNormals
	}
	o.Streams = max(o.Streams, 1)
	high, total := bits.Mul64(o.Streams, o.Length)
	if o.Length == 0 && o.Streams == 1 {
		o.Length, total = math.MaxUint64, math.MaxUint64
	} else if o.Count == 0 && o.First <= total {
		o.Count = total - o.First
	}
	switch {
	case high != 0:
		return nil, inputerr.Errorf("streams: %d streams of %d values are more than 2^64", o.Streams, o.Length)
	case o.Subsequence+o.Streams-1 < o.Subsequence:
		return nil, inputerr.Errorf("subsequence: %d streams from %d run past 2^64", o.Streams, o.Subsequence)
	case o.First > total || o.Count > total-o.First:
		return nil, inputerr.Errorf("count: %d values from index %d run past the %d that there are", o.Count, o.First, total)
	case o.HostOrder && (o.Streams > 1 || o.Subsequence != 0):
		return nil, inputerr.Errorf("order: cuRAND's host order has no streams or subsequence to choose")
	case o.HostOrder && o.Offset > math.MaxUint64-(o.First+o.Count):
		return nil, inputerr.Errorf("offset: in host order, the offset plus the count must fit in 64 bits")
	}
	return &request[T]{o, form, g}, nil
}

// fill cuts a window into at most four patches.
func (r *request[T]) fill(ctx context.Context, dst backend.Buffer[T], first uint64) error {
	index := r.First + first
	for done := 0; done < dst.Len(); {
		row, column, left := index/r.Length, index%r.Length, uint64(dst.Len()-done)
		p := Patch{
			Form: r.form, Seed: r.Seed, Subsequence: r.Subsequence + row, Offset: r.Offset, HostOrder: r.HostOrder,
			Column: column, Rows: 1, Length: int(min(left, r.Length-column)),
		}
		launch := r.generator
		if r.form.IsNormal() && column%2 == 1 {
			p.Length, launch = 1, r.secondOfPair
		} else if column == 0 && left >= r.Length {
			p.Rows = int(left / r.Length)
		}
		n := p.Rows * p.Length
		part, err := dst.Slice(done, done+n)
		if err != nil {
			return err
		}
		p.Out, _ = part.Words() // every Value is whole words
		if err := launch(ctx, p); err != nil {
			return err
		}
		done += n
		index += uint64(n)
	}
	return nil
}

// secondOfPair spares the kernels a window that starts inside a pair of normals.
func (r *request[T]) secondOfPair(ctx context.Context, p Patch) (err error) {
	pair := p
	pair.Out, err = backend.Alloc[uint32](p.Out.Device(), "normal pair", 2)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pair.Out.Close()) }()
	pair.Column, pair.Length = p.Column-1, 2
	if err := r.generator(ctx, pair); err != nil {
		return err
	}
	second, err := pair.Out.Slice(1, 2)
	if err != nil {
		return err
	}
	return backend.CopyInto(ctx, p.Out, second)
}

// Generate is the body of each generator's Generate.
func Generate[T variate.Value](ctx context.Context, g Generator, dev backend.Device, dist variate.Dist[T], opts variate.Options) ([]T, error) {
	r, err := newRequest(g, dist, opts)
	if err != nil {
		return nil, err
	}
	return backend.Collect(ctx, dev, r.Count, r.fill)
}

// GenerateInto is the body of each generator's GenerateInto.
func GenerateInto[T variate.Value](ctx context.Context, g Generator, dst backend.Buffer[T], dist variate.Dist[T], opts variate.Options) (err error) {
	opts.Count, err = inputerr.CountOfBuffer(opts.Count, dst.Len())
	if err != nil {
		return err
	}
	r, err := newRequest(g, dist, opts)
	if err != nil {
		return err
	}
	return r.fill(queued.AsCall(ctx, &queued.Call{}), dst, 0)
}

// Batches is the body of each generator's Batches.
func Batches[T variate.Value](ctx context.Context, g Generator, dev backend.Device, dist variate.Dist[T], opts variate.Options) iter.Seq2[[]T, error] {
	r, err := newRequest(g, dist, opts)
	if err != nil {
		return inputerr.Sequence[[]T](err)
	}
	return backend.Batches(ctx, dev, r.Count, r.BatchSize, r.fill, backend.FillAhead())
}
