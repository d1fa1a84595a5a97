// The program mttkrp computes the matricized tensor times Khatri-Rao product, the main step in factoring a sparse
// tensor X of three indices. Given the factors B and C, which are dense matrices whose number of columns is called the
// rank, the product is the matrix M[i][r] = Σ X[i][j][k]·B[j][r]·C[k][r], summed over j and k.
// X is in compressed sparse fibre form. A fibre is the nonzeros that have the same i and j, and a slice is the fibres
// that have the same i. Only those that are not empty are stored, one after another, and their lengths are very uneven.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

const (
	mttkrpRank = 32
	// mttkrpGroup is the number of consecutive fibres that an item takes. With whole slices, all would wait for the longest.
	mttkrpGroup = 16
)

type mttkrpArgs struct {
	SliceStarts backend.Buffer[int32]   // the first fibre of each slice, and then the number of fibres
	FibreStarts backend.Buffer[int32]   // the first nonzero of each fibre, and then the number of nonzeros
	I, J, K     backend.Buffer[int32]   // the i of each slice, the j of each fibre, and the k of each nonzero
	Values      backend.Buffer[float32] // of the nonzeros
	B, C, M     backend.Buffer[float32] // by rows

	// The elements of M are added up in Sums, since groups may share a slice. They then pass through Drained.
	Sums    reduce.Tally[float32]
	Drained backend.Buffer[float64]
}

// mttkrpAdd adds the terms of one group of fibres to column r of the sums, once for each slice that the group meets.
//
//lockstep:kernel
func mttkrpAdd(r, group int, a *mttkrpArgs) {
	fibre := group * mttkrpGroup
	groupEnd := min(fibre+mttkrpGroup, a.J.Len())
	for slice := backend.Segment(a.SliceStarts, int32(fibre)); fibre < groupEnd; slice++ {
		end := min(int(a.SliceStarts.Data()[slice+1]), groupEnd)
		var sum float32
		for ; fibre < end; fibre++ {
			j := int(a.J.Data()[fibre])
			sum += mttkrpFibreSum(a, fibre, r) * a.B.Data()[j*mttkrpRank+r]
		}
		i := int(a.I.Data()[slice])
		a.Sums.Add(i*mttkrpRank+r, sum)
	}
}

// mttkrpFibreSum is the sum of X[i][j][k]·C[k][r] over a fibre.
func mttkrpFibreSum(a *mttkrpArgs, fibre, r int) float32 {
	starts := a.FibreStarts.Data()
	var sum float32
	for nonzero := starts[fibre]; nonzero < starts[fibre+1]; nonzero++ {
		k := int(a.K.Data()[nonzero])
		sum += a.Values.Data()[nonzero] * a.C.Data()[k*mttkrpRank+r]
	}
	return sum
}

// mttkrpRound rounds one sum to an element of M.
//
//lockstep:kernel
func mttkrpRound(element int, a *mttkrpArgs) {
	a.M.Data()[element] = float32(a.Drained.Data()[element])
}

// mttkrpRun computes M. It repeats that for some passes, as a factoring would for its iterations.
// The tally must be clear, and is left so.
func mttkrpRun(ctx context.Context, dev backend.Device, a mttkrpArgs, passes int) error {
	groups := (a.J.Len() + mttkrpGroup - 1) / mttkrpGroup
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		for range passes {
			if err := mttkrpAddKernel.Run(ctx, dev, mttkrpRank, groups, a); err != nil {
				return err
			}
			if err := a.Sums.DrainInto(ctx, a.Drained); err != nil {
				return err
			}
			if err := mttkrpRoundKernel.Run(ctx, dev, a.M.Len(), a); err != nil {
				return err
			}
		}
		return nil
	})
}
