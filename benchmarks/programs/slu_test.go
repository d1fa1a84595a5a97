package programs

import (
	"context"
	"slices"
)

func setUpSlu(t *trial) {
	side := t.size("side", 5, 144, 320)
	wires := sluWires(t, side)
	pattern := sluFill(side*side, wires)
	matrix := sluMatrix(t, pattern, wires)
	levels := sluLevels(pattern)

	// A task starts wherever the level or the target changes.
	var updates []sluUpdate
	var taskStarts, levelStarts []int32
	levelTasks := make([]int, len(levels))
	for l, level := range levels {
		levelStarts = append(levelStarts, int32(len(updates)))
		for k, update := range level {
			if k == 0 || update.Target != level[k-1].Target {
				taskStarts = append(taskStarts, int32(len(updates)))
				levelTasks[l]++
			}
			updates = append(updates, update)
		}
	}
	taskStarts = append(taskStarts, int32(len(updates)))
	levelStarts = append(levelStarts, int32(len(updates)))
	in(t, "levelStarts", levelStarts) // for the peer, which has atomic additions in place of tasks

	factors := make([]float32, len(matrix))
	onDevice := in(t, "matrix", matrix)
	args := sluArgs{
		Starts:     in(t, "starts", pattern.starts),
		Pivots:     in(t, "pivots", pattern.pivots),
		Rows:       in(t, "rows", pattern.rows),
		Factors:    out(t, "factors", factors, 2e-7),
		Updates:    in(t, "updates", updates),
		TaskStarts: in(t, "taskStarts", taskStarts),
	}
	t.run = func(ctx context.Context) error { return sluRun(ctx, t.dev, args, onDevice, levelTasks) }
	dense := make([]float32, side*side)
	t.plain = func() { sluPlain(pattern, factors, matrix, dense) }
}

// sluPlain finishes one column at a time, and so needs no levels. It spreads the column out in dense, where a row needs no search.
func sluPlain(p sluPattern, factors, matrix, dense []float32) {
	for j, pivot := range p.pivots {
		first, end := p.starts[j], p.starts[j+1]
		for k, row := range p.rows[first:end] {
			dense[row] = matrix[int(first)+k]
		}
		for entry := first; entry < pivot; entry++ {
			source := p.rows[entry]
			multiple := dense[source]
			factors[entry] = multiple
			rows := p.rows[p.pivots[source]+1 : p.starts[source+1]]
			lower := factors[p.pivots[source]+1:][:len(rows)]
			for k, row := range rows {
				dense[row] -= multiple * lower[k]
			}
		}
		factors[pivot] = dense[j]
		for entry := pivot + 1; entry < end; entry++ {
			factors[entry] = dense[p.rows[entry]] / dense[j]
		}
	}
}

// sluWires makes a chip's power grid: a square mesh of nodes, in which a tenth of the wires are missing. A wire has the numbers of its two nodes.
func sluWires(t *trial, side int) [][2]int32 {
	// Nested dissection keeps the fill small: it cuts a rectangle along a line, and numbers both halves before the line.
	numbers := make([]int32, side*side)
	var next int32
	var dissect func(corner, long, longStride, short, shortStride int)
	dissect = func(corner, long, longStride, short, shortStride int) {
		if long < short {
			long, longStride, short, shortStride = short, shortStride, long, longStride
		}
		if short == 0 {
			return
		}
		half := long / 2
		line := corner + half*longStride
		dissect(corner, half, longStride, short, shortStride)
		dissect(line+longStride, long-half-1, longStride, short, shortStride)
		for k := range short {
			numbers[line+k*shortStride] = next
			next++
		}
	}
	dissect(0, side, 1, side, side)

	var wires [][2]int32
	for place, node := range numbers {
		if place%side > 0 && t.IntN(10) > 0 {
			wires = append(wires, [2]int32{node, numbers[place-1]})
		}
		if place >= side && t.IntN(10) > 0 {
			wires = append(wires, [2]int32{node, numbers[place-side]})
		}
	}
	return wires
}

// sluPattern is a filled pattern, with the fields of sluArgs.
type sluPattern struct{ starts, pivots, rows []int32 }

func (p sluPattern) entry(row, column int32) int {
	place, _ := slices.BinarySearch(p.rows[p.starts[column]:p.starts[column+1]], row)
	return int(p.starts[column]) + place
}

// sluFill gives the filled pattern of a circuit, which is symmetric.
func sluFill(nodes int, wires [][2]int32) sluPattern {
	above, below := make([][]int32, nodes), make([][]int32, nodes)
	for _, wire := range wires {
		column := min(wire[0], wire[1])
		below[column] = append(below[column], max(wire[0], wire[1]))
	}
	p := sluPattern{starts: []int32{0}}
	for j := range int32(nodes) {
		slices.Sort(below[j])
		lower := slices.Compact(below[j])
		for _, row := range lower {
			above[row] = append(above[row], j)
		}
		// Eliminating a node joins all its later neighbours. It is enough to tell the first, which passes them on in its turn.
		if len(lower) > 0 {
			below[lower[0]] = append(below[lower[0]], lower[1:]...)
		}
		p.rows = append(p.rows, above[j]...)
		p.pivots = append(p.pivots, int32(len(p.rows)))
		p.rows = append(p.rows, j)
		p.rows = append(p.rows, lower...)
		p.starts = append(p.starts, int32(len(p.rows)))
	}
	return p
}

// sluMatrix gives the circuit's conductances, which differ with the direction, as a transistor's do.
// Each node also leaks to the ground. So a diagonal entry outweighs the rest of its column, and no pivoting is needed.
func sluMatrix(t *trial, p sluPattern, wires [][2]int32) []float32 {
	matrix := make([]float32, len(p.rows))
	for _, pivot := range p.pivots {
		matrix[pivot] = 0.01 * (1 + t.Float32())
	}
	for _, wire := range wires {
		for end, node := range wire {
			conductance := 1 + t.Float32()
			matrix[p.pivots[node]] += conductance
			matrix[p.entry(wire[1-end], node)] -= conductance
		}
	}
	return matrix
}

// sluLevels gives the updates from each level, by target. Since the pattern is symmetric, a column need only be later than its sources.
func sluLevels(p sluPattern) [][]sluUpdate {
	var levels [][]sluUpdate
	levelOf := make([]int, len(p.pivots))
	for j, pivot := range p.pivots {
		for entry := p.starts[j]; entry < pivot; entry++ {
			level := levelOf[p.rows[entry]]
			for len(levels) <= level {
				levels = append(levels, nil)
			}
			levels[level] = append(levels[level], sluUpdate{entry, int32(j)})
			levelOf[j] = max(levelOf[j], level+1)
		}
	}
	return levels
}
