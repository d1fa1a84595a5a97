package linalg

import (
	"math"

	"github.com/lockstep/lockstep/internal/memory/memview"
)

// Past the depth, the panels of a have −0 and those of b +0, whose product changes no sum.
// Past the last line they have zeros, since what was there before might be subnormal, and slow. Those sums are not used.

// packRows makes panels of so many lines, from a place in the depth on.
func (f *factor[T]) packRows(panels [][panelRows][steps]T, firstLine, lines, from, depth int) {
	whole, iterations := depth/steps, tilesIn(depth, steps)
	start := f.data[firstLine*f.LineStep+from*f.DepthStep:]
	if f.DepthStep == 1 {
		for line := range lines {
			panel, row := panels[line/panelRows*iterations:][:whole], line%panelRows
			for k, run := range memview.As[[steps]T](start[line*f.LineStep:][:whole*steps]) {
				panel[k][row] = run
			}
		}
	} else {
		for k := range whole {
			f.packAcross(panels[k:], iterations, start[k*steps*f.DepthStep:], lines)
		}
	}
	for line := 0; whole < iterations && line < lines; line++ {
		last := &panels[line/panelRows*iterations+whole][line%panelRows]
		for step := range last {
			last[step] = T(math.Copysign(0, -1))
			if k := whole*steps + step; k < depth {
				last[step] = start[line*f.LineStep+k*f.DepthStep]
			}
		}
	}
	for line := lines; line%panelRows != 0; line++ {
		for k := range iterations {
			panels[line/panelRows*iterations+k][line%panelRows] = [steps]T{}
		}
	}
}

// packAcross packs one iteration of lines that lie side by side. The panels are so many iterations apart.
func (f *factor[T]) packAcross(panels [][panelRows][steps]T, apart int, start []T, lines int) {
	first, second, third, fourth := start[:lines], start[f.DepthStep:][:lines], start[2*f.DepthStep:][:lines], start[3*f.DepthStep:][:lines]
	at, row := 0, 0
	for line := range first {
		run := &panels[at][row]
		run[0], run[1], run[2], run[3] = first[line], second[line], third[line], fourth[line]
		if row++; row == panelRows {
			at, row = at+apart, 0
		}
	}
}

// panelRow is the elements of a panel of b at one place in the depth.
type panelRow = [8 * panelItems]byte

// packColumns makes panels of so many lines, one after another.
func (f *factor[T]) packColumns(panels []T, firstLine, lines, from, depth int) {
	width, padded := panelCols[T](), roundUp(depth, steps)
	start, whole := f.data[firstLine*f.LineStep+from*f.DepthStep:], lines/width*width
	for line := 0; line < whole; line += width {
		clear(panels[line*padded:][depth*width : padded*width])
	}
	if whole < lines {
		clear(panels[whole*padded:][:padded*width])
	}
	if f.LineStep != 1 {
		for line := range lines {
			panel := panels[line/width*width*padded+line%width:]
			for k, element := range start[line*f.LineStep:][:depth] {
				panel[k*width] = element
			}
		}
		return
	}
	rows := memview.As[panelRow](panels)
	for k := range depth {
		row := start[k*f.DepthStep:][:lines]
		parts := memview.As[panelRow](row[:whole])
		for panel := range parts {
			rows[panel*padded+k] = parts[panel]
		}
		if whole < lines {
			copy(panels[whole*padded+k*width:], row[whole:])
		}
	}
}
