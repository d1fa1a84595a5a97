// slu factors a sparse matrix A into L·U without pivoting. L is lower triangular with ones on its diagonal, and U is upper triangular.
// It is the numeric phase alone, which a circuit simulator repeats with new values on the same pattern.
//
// The filled pattern has an entry for each place at which L or U may be nonzero. Entries are stored by columns, with their rows rising.
// The factors take the place of A: U on and above the diagonal, and L below it. A column's pivot is its entry on the diagonal.
//
// Each entry (k, j) above the diagonal stands for an update, which subtracts a multiple of the lower part of column k, the source, from
// column j, the target. A level is a set of columns whose rows and columns are complete once the updates from the earlier levels are done.
// So the updates from one level are independent, except that several may have the same target. A task is those of one level and one target.

package programs

import (
	"context"
	"slices"

	"github.com/lockstep/lockstep/backend"
)

// sluUpdate has the entry (k, j) of an update, and its target j. The source k is that entry's row.
type sluUpdate struct{ Entry, Target int32 }

type sluArgs struct {
	Starts     backend.Buffer[int32] // each column's first entry, and then the number of entries
	Pivots     backend.Buffer[int32] // each column's entry on the diagonal
	Rows       backend.Buffer[int32] // of each entry
	Factors    backend.Buffer[float32]
	Updates    backend.Buffer[sluUpdate] // by level, and within that by target
	TaskStarts backend.Buffer[int32]     // each task's first update, and then the number of updates
	FirstTask  int                       // of the level
}

// sluEliminate does one task. Its updates take turns, since they may change the same entries, and the threads share the rows of each.
//
//lockstep:kernel
func sluEliminate(i int, a *sluArgs) {
	const threads = 128
	starts, rows, factors := a.Starts.Data(), a.Rows.Data(), a.Factors.Data()
	task := a.FirstTask + i
	first, end := a.TaskStarts.Data()[task], a.TaskStarts.Data()[task+1]
	for _, update := range a.Updates.Data()[first:end] {
		entry := int(update.Entry)
		source := rows[entry]
		pivot := int(a.Pivots.Data()[source])
		sourceEnd := int(starts[source+1])
		multiple := factors[entry] / factors[pivot]
		targetRows := rows[entry:starts[update.Target+1]]
		backend.Together(threads, func(t int) {
			for from := pivot + 1 + t; from < sourceEnd; from += threads {
				// The pattern is filled, so the target has this row too. No two threads have the same row.
				place, _ := slices.BinarySearch(targetRows, rows[from])
				to := entry + place
				factors[to] = factors[to] - multiple*factors[from]
			}
		})
	}
}

// sluScale divides an entry of L by its column's pivot. Leaving that to the end spares each level a second kernel.
//
//lockstep:kernel
func sluScale(entry int, a *sluArgs) {
	column := backend.Segment(a.Starts, int32(entry))
	pivot := int(a.Pivots.Data()[column])
	if entry > pivot {
		factors := a.Factors.Data()
		factors[entry] /= factors[pivot]
	}
}

// sluRun factors a matrix, which has a value for each entry of the filled pattern. levelTasks has the number of tasks in each level.
func sluRun(ctx context.Context, dev backend.Device, a sluArgs, matrix backend.Buffer[float32], levelTasks []int) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		if err := backend.CopyInto(ctx, a.Factors, matrix); err != nil {
			return err
		}
		a.FirstTask = 0
		for _, tasks := range levelTasks {
			if err := sluEliminateKernel.Run(ctx, dev, tasks, a); err != nil {
				return err
			}
			a.FirstTask += tasks
		}
		return sluScaleKernel.Run(ctx, dev, a.Factors.Len(), a)
	})
}
