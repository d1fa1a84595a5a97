package kernelrt

import (
	"unsafe"

	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/guard"
)

// A row of fewer vectors would not pay for its call, unless it has loops, nor for the idle lanes at its end, unless those are as few in proportion.
const fewestVectorsInRow = 4

// rowLength is 0 unless this code goes by rows, and those of the run are long enough.
func (c *vectorCode) rowLength(run *generated.Run) int {
	if c.RowsBy == 0 {
		return 0
	}
	length, lanes := guard.Divisor(run.Args[c.RowsBy:]), c.Path.Lanes()
	idleLanes := -length & (lanes - 1)
	if length >= fewestVectorsInRow*lanes || c.HasLoops && idleLanes*fewestVectorsInRow <= length+idleLanes {
		return length
	}
	return 0
}

// callByRows is call for code that takes a row at a time, or a part of one.
func (c *vectorCode) callByRows(log updateLog, run *generated.Run, firstClaim, first, count int) bool {
	row := (*kernelabi.Row)(unsafe.Add(unsafe.Pointer(log.frame), kernelabi.FrameBytes+kernelabi.RowAt(c.ArgBytes)))
	length, end := c.rowLength(run), first+count
	number := first / length
	*row = kernelabi.Row{FirstItem: uint64(number * length), Number: uint32(number), IsFirst: 1}
	for {
		next := min(int(row.FirstItem)+length, end)
		if next == end {
			row.IsLast = 1
			return c.call(log, run, firstClaim, first, next-first)
		}
		if !c.call(log, run, firstClaim, first, next-first) || !run.Wants(next) {
			return false
		}
		first = next
		*row = kernelabi.Row{FirstItem: uint64(next), Number: row.Number + 1}
	}
}
