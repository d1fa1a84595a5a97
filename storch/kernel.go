package storch

import (
	"github.com/lockstep/lockstep/backend"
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
	store := func(shape Shape, id uint64) {
		a.Out.Data()[i] = a.Torch.photon(sphoton.Plain, shape, id, sphoton.NewStream(a.Seed, id, a.Offset))
	}
	belowNumPhoton := uint64(uint32(id)) // which is quicker to turn into a float
	switch a.Torch.shape {
	case Disc:
		store(Disc, id)
	case Line:
		store(Line, belowNumPhoton)
	case Point:
		store(Point, id)
	case Circle:
		store(Circle, belowNumPhoton)
	case Rectangle:
		store(Rectangle, id)
	case SphereMarsaglia:
		store(SphereMarsaglia, id)
	case Sphere:
		store(Sphere, id)
	}
}
