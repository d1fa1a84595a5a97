package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/ranges"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
	"github.com/lockstep/lockstep/texture"
	"github.com/lockstep/lockstep/variate"
	"github.com/lockstep/lockstep/xorwow"
)

// Between these sizes every benchmark has work, and its values fit their types.
const MinSize, MaxSize = 1 << 20, 32 << 30

// All lists the benchmarks.
func All() []Benchmark {
	return slices.Concat(torch(),
		random("philox", variate.Uint32, philox.GenerateInto), random("philox", variate.Uniform, philox.GenerateInto),
		random("philox", variate.Uniform64, philox.GenerateInto), random("philox", variate.Normal, philox.GenerateInto),
		random("xorwow", variate.Uint32, xorwow.GenerateInto), random("xorwow", variate.Uniform, xorwow.GenerateInto),
		random("xorwow", variate.Uniform64, xorwow.GenerateInto), random("xorwow", variate.Normal, xorwow.GenerateInto),
		states(), cerenkov(), events(), textures[float32]("float"), textures[[4]float32]("float4"), views(), reductions(), tensors())
}

func buffer[T any](r *Rig, n int) backend.Buffer[T] {
	b, err := backend.Alloc[T](r.dev, "benchmark", n)
	r.own(b, err)
	return b
}

func noise(r *Rig, n int) backend.Buffer[uint32] {
	b := buffer[uint32](r, n)
	r.err = errors.Join(r.err, fillWithNoise(r, b))
	return b
}

func fillWithNoise(r *Rig, b backend.Buffer[uint32]) error {
	return philox.GenerateInto(r.ctx, b, variate.Uint32, variate.Options{})
}

func tabulated[T any](r *Rig, n int, value func(i int) T) backend.Buffer[T] {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	b, err := backend.AllocFrom(r.dev, "benchmark", values)
	r.own(b, err)
	return b
}

func intoN[T any](r *Rig, n int, run func(dst backend.Buffer[T]) error) Job {
	dst := buffer[T](r, n)
	return Job{Items: n, Bytes: n * memview.Size[T](), Run: func() error { return run(dst) }}
}

func into[T any](r *Rig, run func(dst backend.Buffer[T]) error) Job {
	return intoN(r, r.bytes/memview.Size[T](), run)
}

func torch() (list []Benchmark) {
	source := func(shape storch.Shape, n int) storch.Source {
		s := storch.DefaultSource()
		s.Shape, s.NumPhoton, s.Mom = shape, uint64(n+3)&^3, [3]float32{0.3, -0.5, 0.8}
		return s
	}
	for shape := storch.Disc; shape <= storch.Sphere; shape++ {
		list = append(list, Benchmark{fmt.Sprint("torch/", shape), Fill, 1, func(r *Rig) Job {
			return into(r, func(dst backend.Buffer[sphoton.Photon]) error {
				return storch.GenerateInto(r.ctx, dst, source(shape, dst.Len()), storch.Options{})
			})
		}})
	}
	batches := func(r *Rig, n int) Job {
		s := source(storch.Disc, n)
		return Job{Items: n, Bytes: photonBytes * n, Run: func() (err error) {
			for _, err = range storch.Batches(r.ctx, r.dev, s, storch.Options{}) {
			}
			return err
		}}
	}
	slice := func(r *Rig) Job {
		s := source(storch.Disc, 1000)
		return Job{Items: 1000, Bytes: 1000 * photonBytes, Run: func() error {
			_, err := storch.Generate(r.ctx, r.dev, s, storch.Options{})
			return err
		}}
	}
	return append(list,
		Benchmark{"torch/1000-as-batch", Pinned, 0, func(r *Rig) Job { return batches(r, 1000) }},
		Benchmark{"torch/1000-as-slice", Pinned, 0, slice},
		Benchmark{"torch/batches", Pinned, 1, func(r *Rig) Job { return batches(r, r.bytes/photonBytes) }},
		Benchmark{"torch/1000-after-batches", Pinned, 1, func(r *Rig) Job {
			r.err = errors.Join(r.err, batches(r, r.bytes/photonBytes).Run())
			return slice(r)
		}})
}

func random[T variate.Value](generator string, dist variate.Dist[T], generate func(context.Context, backend.Buffer[T], variate.Dist[T], variate.Options) error) (list []Benchmark) {
	const rowLength = 1024
	for _, order := range []string{"stream", "offset", "rows", "host"} {
		list = append(list, Benchmark{fmt.Sprintf("%s/%s/%s", generator, dist, order), Fill, 1, func(r *Rig) Job {
			return into(r, func(dst backend.Buffer[T]) error {
				opts := variate.Options{Seed: 1, HostOrder: order == "host"}
				switch order {
				case "offset":
					opts.Offset = 3 // within a Philox block
				case "rows":
					opts.Streams, opts.Length = uint64(dst.Len()/rowLength+1), rowLength
				}
				return generate(r.ctx, dst, dist, opts)
			})
		}})
	}
	return list
}

func states() []Benchmark {
	return []Benchmark{{"xorwow/states", Fill, 1, func(r *Rig) Job {
		return into(r, func(dst backend.Buffer[xorwow.State]) error {
			return xorwow.GenerateStatesInto(r.ctx, dst, xorwow.StateOptions{})
		})
	}}, {"xorwow/from-states", Fill, 1, func(r *Rig) Job {
		const each = 256
		from := buffer[xorwow.State](r, r.bytes/4/each)
		r.err = errors.Join(r.err, xorwow.GenerateStatesInto(r.ctx, from, xorwow.StateOptions{}))
		return intoN(r, from.Len()*each, func(dst backend.Buffer[float32]) error {
			return xorwow.DrawInto(r.ctx, dst, variate.Uniform, from, sphoton.EventSkip)
		})
	}}}
}

const tableWidth = 8192

func textures[T backend.Texel](name string) []Benchmark {
	table := func(r *Rig, height int, filter cumath.Filter) backend.Texture[T] {
		values, err := philox.Generate(r.ctx, r.dev, variate.Uniform, variate.Options{Count: uint64(tableWidth * height * memview.Size[T]() / 4)})
		r.err = errors.Join(r.err, err)
		t, err := backend.NewTexture(r.dev, "benchmark", tableWidth, height, memview.As[T](values), backend.TextureOptions{Filter: filter, Normalized: true})
		r.own(t, err)
		return t
	}
	var list []Benchmark
	for filter, filterName := range []string{cumath.Point: "point", cumath.Linear: "linear"} {
		list = append(list, Benchmark{"lookup/" + name + "/" + filterName, Copy, 0.25, func(r *Rig) Job {
			t := table(r, min(r.bytes/memview.Size[T]()/tableWidth, backend.MaxTextureHeight), cumath.Filter(filter))
			return intoN(r, t.Width()*t.Height(), func(dst backend.Buffer[T]) error { return qcerenkov.LookupInto(r.ctx, dst, t) })
		}})
	}
	return append(list, Benchmark{"sample/" + name, Copy, 1.0 / 16, func(r *Rig) Job {
		t, rng := table(r, 8, cumath.Linear), philox.New(1, 0, 0)
		points := tabulated(r, r.bytes/memview.Size[T](), func(int) [2]float32 { return [2]float32{rng.Uniform(), rng.Uniform()} })
		return into(r, func(dst backend.Buffer[T]) error { return texture.SampleInto(r.ctx, dst, t, points) })
	}})
}

// At the default size on a GPU, the views of words have 2^28 items.
func views() []Benchmark {
	type words = backend.Buffer[uint32]
	// Members of odd lengths, so that most are read off their alignment.
	members := func(r *Rig) []words {
		n := r.bytes / 4
		return []words{noise(r, n/2-1), noise(r, n/4-2), noise(r, n-n/2-n/4+3)}
	}
	return []Benchmark{
		{"check", Fill, 0.25, func(r *Rig) Job {
			rows := min(r.bytes/8/tableWidth, backend.MaxTextureHeight)
			return intoN(r, rows*tableWidth, func(dst backend.Buffer[[2]uint32]) error { return qcerenkov.CheckInto(r.ctx, dst, tableWidth) })
		}},
		{"ranges/single", Fill, 0, func(r *Rig) Job {
			return intoN(r, 1, func(dst words) error { return ranges.SingleInto(r.ctx, dst, 251) })
		}},
		{"ranges/pointer", Copy, 0, func(r *Rig) Job {
			src := noise(r, 1)
			return intoN(r, 1, func(dst words) error { return ranges.PointerInto(r.ctx, dst, src) })
		}},
		{"ranges/iota", Fill, 0.25, func(r *Rig) Job {
			return into(r, func(dst words) error { return ranges.IotaInto(r.ctx, dst, 7) })
		}},
		{"ranges/product", Fill, 0.75, func(r *Rig) Job {
			slow := r.bytes / 12 / (1000 * 7)
			factors := []ranges.Interval{{Lo: 2, Hi: 2 + uint32(slow)}, {Lo: 1, Hi: 1001}, {Lo: 3, Hi: 10}}
			return intoN(r, slow*1000*7, func(dst backend.Buffer[[3]uint32]) error { return ranges.ProductInto(r.ctx, dst, factors...) })
		}},
		{"ranges/enumerate", Copy, 0.25, func(r *Rig) Job {
			src, indices := noise(r, r.bytes/4), buffer[uint32](r, r.bytes/4)
			job := into(r, func(dst words) error { return ranges.EnumerateInto(r.ctx, indices, dst, src, 0) })
			job.Bytes *= 2
			return job
		}},
		{"ranges/pick-photons", Copy, 0.25, func(r *Rig) Job {
			n, rng := r.bytes/64, philox.New(1, 0, 0)
			src, indices := buffer[sphoton.Photon](r, n), tabulated(r, n, func(int) uint32 { return rng.Uint32() % uint32(n) })
			r.err = errors.Join(r.err, storch.GenerateInto(r.ctx, src, storch.DefaultSource(), storch.Options{}))
			return into(r, func(dst backend.Buffer[sphoton.Photon]) error {
				return ranges.PickInto(r.ctx, words{}, dst, src, indices)
			})
		}},
		{"ranges/join", Copy, 0.25, func(r *Rig) Job {
			list := members(r)
			return into(r, func(dst words) error { return ranges.JoinInto(r.ctx, dst, list) })
		}},
		{"ranges/static-join", Copy, 0.25, func(r *Rig) Job {
			list := members(r)
			return into(r, func(dst words) error { return ranges.StaticJoinInto(r.ctx, dst, list...) })
		}},
		{"ranges/subrange", Copy, 0.25, func(r *Rig) Job {
			src := noise(r, r.bytes/4+2)
			return into(r, func(dst words) error { return ranges.SubrangeInto(r.ctx, dst, src, 1, 1+dst.Len()) })
		}},
	}
}
