package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/reduce"
)

func setUpLutgemm(t *trial) {
	rows := t.size("rows", 256, 4096, 12288)
	columns := t.size("columns", 40, 4096, 12288)
	count := t.size("count", 2, 8, 64)
	blocks := rows / lutgemmGroup * lutgemmPlanes
	bits := values(blocks*lutgemmWords*columns, t.Uint32)
	// Each plane refines the one before, with scales of about half the size.
	scales := make([]float32, blocks*columns)
	for k := range scales {
		plane := k / columns % lutgemmPlanes
		scales[k] = (0.5 + t.Float32()) / float32(int(1)<<plane)
	}
	vectors := values(count*rows, func() float32 { return float32(t.NormFloat64()) })
	products := make([]float32, count*columns)

	job := lutgemmJob{
		Rows:     rows,
		Columns:  columns,
		Bits:     in(t, "bits", bits),
		Scales:   in(t, "scales", scales),
		Vectors:  in(t, "vectors", vectors),
		Products: out(t, "products", products, 1e-6),
		Tally:    Must(reduce.NewTally[float32](t.dev, "product", columns)),
		Sums:     Must(backend.Alloc[float64](t.dev, "sums", len(products))),
	}
	t.own(job.Tally)
	t.own(job.Sums)
	t.run = func(ctx context.Context) error { return lutgemmRun(ctx, t.dev, job) }

	t.plain = func() {
		clear(products)
		for v := range count {
			lutgemmPlain(products[v*columns:][:columns], vectors[v*rows:][:rows], bits, scales)
		}
	}
}

// lutgemmPlain adds the product of a vector and the matrix to product.
func lutgemmPlain(product, vector []float32, bits []uint32, scales []float32) {
	columns := len(product)
	var tables [lutgemmWords][4][256]float32
	for group := range len(vector) / lutgemmGroup {
		for k := range lutgemmTables {
			lutgemmPlainTable(&tables[k/4][k%4], vector[group*lutgemmGroup+8*k:][:8])
		}
		for plane := range lutgemmPlanes {
			block := group*lutgemmPlanes + plane
			words := bits[block*lutgemmWords*columns:]
			words0 := words[:columns]
			words1 := words[columns:][:columns]
			words2 := words[2*columns:][:columns]
			words3 := words[3*columns:][:columns]
			for column, scale := range scales[block*columns:][:columns] {
				sum := lutgemmPlainLookUp(&tables[0], words0[column])
				sum += lutgemmPlainLookUp(&tables[1], words1[column])
				sum += lutgemmPlainLookUp(&tables[2], words2[column])
				sum += lutgemmPlainLookUp(&tables[3], words3[column])
				product[column] += scale * sum
			}
		}
	}
}

// lutgemmPlainTable doubles the filled part of a table with each element.
func lutgemmPlainTable(table *[256]float32, elements []float32) {
	table[0] = 0
	for bit, x := range elements {
		filled := 1 << bit
		for signs, sum := range table[:filled] {
			table[signs] = sum - x
			table[signs+filled] = sum + x
		}
	}
}

// lutgemmPlainLookUp gives the sum of the 32 terms whose signs are in a word.
func lutgemmPlainLookUp(tables *[4][256]float32, word uint32) float32 {
	return tables[0][uint8(word)] + tables[1][uint8(word>>8)] + tables[2][uint8(word>>16)] + tables[3][word>>24]
}
