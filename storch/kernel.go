package storch

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/photons/rounding"
	"github.com/lockstep/lockstep/internal/photons/trace"
	"github.com/lockstep/lockstep/sphoton"
)

//go:generate go tool lockstep-gen

type torchArgs struct {
	Out                 backend.Buffer[sphoton.Photon]
	Seed, Offset, First uint64
	Torch               Emitter
}

// torch stores in each case, so that each is compiled with what its shape leaves constant.
//
//lockstep:kernel
func torch(i int, a *torchArgs) {
	id := a.First + uint64(i)
	store := func(shape Shape, id, offset uint64) {
		a.Out.Data()[i] = a.Torch.photon(rounding.Plain, shape, id, (*trace.Stream)(sphoton.NewStream(a.Seed, id, offset)))
	}
	// The usual offset is set apart, so that the compiler there knows each draw's place in its block of four.
	storeRandom := func(shape Shape) {
		if a.Offset%4 == 0 {
			store(shape, id, a.Offset/4*4)
		} else {
			store(shape, id, a.Offset)
		}
	}
	belowNumPhoton := uint64(uint32(id)) // which is quicker to turn into a float
	switch a.Torch.shape {
	case Disc:
		storeRandom(Disc)
	case Line:
		store(Line, belowNumPhoton, 0)
	case Point:
		store(Point, id, 0)
	case Circle:
		store(Circle, belowNumPhoton, 0)
	case Rectangle:
		store(Rectangle, id, 0)
	case SphereMarsaglia:
		storeRandom(SphereMarsaglia)
	case Sphere:
		storeRandom(Sphere)
	}
}
