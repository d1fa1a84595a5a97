// intsort ranks many integer keys, which lie from 0 to below a bound, as the NAS benchmark IS does.
//
// A key's rank is the number of keys that are less, and so the first place that it would have if they were sorted. The job counts the keys
// of each value. The prefix sum of those counts, which has for each value the sum of the counts before it, is then a table of the ranks.
//
// Each iteration changes two keys, so that no two iterations are alike, and makes the table anew. It also records the ranks of the probes,
// which are the keys at a few fixed places. The results are those records and the last table.

package programs

import (
	"context"
	"sync/atomic"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

type intsortArgs struct {
	Keys       backend.Buffer[int32] // a copy, which the iterations change
	Ranks      backend.Buffer[int32] // of each value below the bound. Before the prefix sum it has the counts
	Probes     backend.Buffer[int32] // places in Keys
	ProbeRanks backend.Buffer[int32] // by iteration and probe
	Iteration  int
}

// intsortChange makes one key small and one large. It has one item.
//
//lockstep:kernel portable
func intsortChange(_ int, a *intsortArgs) {
	keys := a.Keys.Data()
	keys[2*a.Iteration] = int32(a.Iteration)
	keys[2*a.Iteration+1] = int32(a.Ranks.Len() - 1 - a.Iteration)
}

//lockstep:kernel
func intsortCount(i int, a *intsortArgs) {
	key := a.Keys.Data()[i]
	atomic.AddInt32(&a.Ranks.Data()[key], 1)
}

//lockstep:kernel portable
func intsortRecord(probe int, a *intsortArgs) {
	key := a.Keys.Data()[a.Probes.Data()[probe]]
	a.ProbeRanks.Data()[a.Iteration*a.Probes.Len()+probe] = a.Ranks.Data()[key]
}

func intsortIterate(ctx context.Context, dev backend.Device, a intsortArgs) error {
	if err := intsortChangeKernel.Run(ctx, dev, 1, a); err != nil {
		return err
	}
	if err := backend.FillInto(ctx, a.Ranks, 0); err != nil {
		return err
	}
	if err := intsortCountKernel.Run(ctx, dev, a.Keys.Len(), a); err != nil {
		return err
	}
	if _, err := reduce.ScanInto(ctx, a.Ranks, a.Ranks); err != nil {
		return err
	}
	return intsortRecordKernel.Run(ctx, dev, a.Probes.Len(), a)
}

func intsortRun(ctx context.Context, dev backend.Device, a intsortArgs, keys backend.Buffer[int32], iterations int) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		if err := backend.CopyInto(ctx, a.Keys, keys); err != nil {
			return err
		}
		for a.Iteration = range iterations {
			if err := intsortIterate(ctx, dev, a); err != nil {
				return err
			}
		}
		return nil
	})
}
