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

//lockstep:kernel
func torch(i int, a *torchArgs) {
	id := a.First + uint64(i)
	a.Out.Data()[i] = a.Torch.photon(rounding.Plain, a.Torch.shape, id, (*trace.Stream)(sphoton.NewStream(a.Seed, id, a.Offset)))
}
