// Command cg solves a sparse system of equations by the method of conjugate gradients. Its iterations are
// queued, and their scalars stay on the device. The dot products are exact, so every device gives the same bits.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep/lockstep"
)

func main() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	const side = 32
	x, iterations, err := solve(context.Background(), dev, cube(side), sources(side*side*side), 1e-10)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("after %d iterations the centre is at %v\n", iterations, x[(side/2*side+side/2)*side+side/2])
}

// matrix is sparse, and stored by compressed rows.
type matrix struct {
	starts, columns []int32
	values          []float64
}

// cube is the matrix of the HPCG benchmark: each point of a cube is tied to its 26 neighbours.
func cube(side int) matrix {
	const stencil, centre = 27, 13
	a := matrix{starts: []int32{0}}
	for i := range side * side * side {
		for k := range stencil {
			x, y, z := i%side+k%3-1, i/side%side+k/3%3-1, i/side/side+k/9-1
			if min(x, y, z) < 0 || max(x, y, z) >= side {
				continue
			}
			value := -1.0
			if k == centre {
				value = stencil - 1
			}
			a.columns, a.values = append(a.columns, int32((z*side+y)*side+x)), append(a.values, value)
		}
		a.starts = append(a.starts, int32(len(a.columns)))
	}
	return a
}

// sources is an uneven right-hand side.
func sources(n int) []float64 {
	b := make([]float64, n)
	for i := range b {
		b[i] = float64(i*37%101) / 101
	}
	return b
}
