// Lutgemm multiplies vectors, one after another, by a matrix of quantized weights, with look-up tables in place of products.
//
// The matrix is the sum of a few planes. A plane has one bit for each weight, where 1 means +scale and 0 means −scale.
// A group is 128 neighbouring rows, and each plane has a scale for each group and column. A word holds the bits of 32 rows of one column, lowest first.
// A table has the 256 sums that 8 neighbouring elements of the vector give with every choice of signs. So a byte of a word picks the sum of 8 terms.

package programs

import (
	"context"
	"errors"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

const (
	lutgemmPlanes  = 3
	lutgemmGroup   = 128               // rows
	lutgemmWords   = lutgemmGroup / 32 // of a group, in one column of one plane
	lutgemmTables  = lutgemmGroup / 8  // of a group
	lutgemmThreads = 256               // one for each entry of a table
	lutgemmStrip   = 2048              // the columns that share one making of the tables
)

type lutgemmMultiplyArgs struct {
	Vector  backend.Buffer[float32]
	Bits    backend.Buffer[uint32]  // by group, plane, word and column
	Scales  backend.Buffer[float32] // by group, plane and column
	Product reduce.Tally[float32]   // a cell for each column
	Columns int
}

// lutgemmMultiply adds the share of one group to the product, for one strip of columns.
//
//lockstep:kernel
func lutgemmMultiply(strip, group int, a *lutgemmMultiplyArgs) {
	elements := a.Vector.Data()[group*lutgemmGroup:][:lutgemmGroup]
	var tables [lutgemmTables][256]float32
	backend.Together(lutgemmThreads, func(signs int) {
		for table := range lutgemmTables {
			var sum float32
			for bit := range 8 {
				x := elements[8*table+bit]
				if signs>>bit&1 == 0 {
					x = -x
				}
				sum += x
			}
			tables[table][signs] = sum
		}
	})

	first := strip * lutgemmStrip
	end := min(first+lutgemmStrip, a.Columns)
	backend.Together(lutgemmThreads, func(t int) {
		for column := first + t; column < end; column += lutgemmThreads {
			var share float32
			for plane := range lutgemmPlanes {
				block := group*lutgemmPlanes + plane
				var sum float32
				for w := range lutgemmWords {
					word := a.Bits.Data()[(block*lutgemmWords+w)*a.Columns+column]
					for b := range 4 {
						sum += tables[4*w+b][uint8(word>>(8*b))]
					}
				}
				share += a.Scales.Data()[block*a.Columns+column] * sum
			}
			a.Product.Add(column, share)
		}
	})
}

type lutgemmRoundArgs struct {
	Sums     backend.Buffer[float64]
	Products backend.Buffer[float32]
}

// lutgemmRound rounds the sums of all the vectors to float32.
//
//lockstep:kernel
func lutgemmRound(i int, a *lutgemmRoundArgs) {
	a.Products.Data()[i] = float32(a.Sums.Data()[i])
}

type lutgemmJob struct {
	Rows, Columns int // Rows is a multiple of lutgemmGroup
	Bits          backend.Buffer[uint32]
	Scales        backend.Buffer[float32]
	Vectors       backend.Buffer[float32] // each of Rows elements
	Products      backend.Buffer[float32] // each of Columns elements

	// Room to work in.
	Tally reduce.Tally[float32]   // of Columns cells, all zero
	Sums  backend.Buffer[float64] // as long as Products
}

// lutgemmRun fills job.Products.
func lutgemmRun(ctx context.Context, dev backend.Device, job lutgemmJob) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		for v := range job.Vectors.Len() / job.Rows {
			if err := lutgemmRunVector(ctx, dev, job, v); err != nil {
				return err
			}
		}
		return lutgemmRoundKernel.Run(ctx, dev, job.Products.Len(), lutgemmRoundArgs{job.Sums, job.Products})
	})
}

// lutgemmRunVector leaves the product of vector v in its part of job.Sums.
func lutgemmRunVector(ctx context.Context, dev backend.Device, job lutgemmJob, v int) error {
	vector, vectorErr := job.Vectors.Slice(v*job.Rows, (v+1)*job.Rows)
	sums, sumsErr := job.Sums.Slice(v*job.Columns, (v+1)*job.Columns)
	if err := errors.Join(vectorErr, sumsErr); err != nil {
		return err
	}
	strips := (job.Columns + lutgemmStrip - 1) / lutgemmStrip
	groups := job.Rows / lutgemmGroup
	a := lutgemmMultiplyArgs{Vector: vector, Bits: job.Bits, Scales: job.Scales, Product: job.Tally, Columns: job.Columns}
	if err := lutgemmMultiplyKernel.Run(ctx, dev, strips, groups, a); err != nil {
		return err
	}
	return job.Tally.DrainInto(ctx, sums)
}
