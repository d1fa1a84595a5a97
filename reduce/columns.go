package reduce

import (
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// Vector code folds numbers as columns, one for each lane: with L lanes, item i takes every Lth number from the ith.

const (
	maxLanes = 16
	// stripLength numbers are taken in straight code, with no bounds check.
	stripLength = 128
)

// stripsOf gives the numbers that a path takes with vectors, and the rest.
func stripsOf[T Number](x []T, path backend.Path) (strips [][stripLength]T, rest []T) {
	if path.Lanes() == 0 {
		return nil, x
	}
	strips = memview.As[[stripLength]T](x)
	return strips, x[len(strips)*stripLength:]
}

// eachInColumn has a loop for each number of lanes, in which that is a constant.
func eachInColumn[T Number](strips [][stripLength]T, column, lanes int, visit func(T)) {
	switch lanes {
	case 4:
		eachInColumnOf(strips, column, 4, visit)
	case 8:
		eachInColumnOf(strips, column, 8, visit)
	default:
		eachInColumnOf(strips, column, maxLanes, visit)
	}
}

func eachInColumnOf[T Number](strips [][stripLength]T, column, lanes int, visit func(T)) {
	if column >= lanes {
		panic("there is no such column")
	}
	for s := range strips {
		for row := range stripLength / lanes {
			visit(strips[s][row*lanes+column])
		}
	}
}
