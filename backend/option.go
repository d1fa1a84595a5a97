package backend

import (
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

// Option tunes how items are dealt out. It must not change a result.
type Option struct {
	itemsPerThread, grain int
	quickItems            bool
}

// ItemsPerThread starts one GPU thread for every n items rather than for each.
// The kernel decides which thread does which.
func ItemsPerThread(n int) Option { return Option{itemsPerThread: n} }

// Grain is the fewest items of a twin that are worth giving to a CPU worker, unless they
// prove slow. The default is 4096. A generated kernel goes by the time of its items instead.
func Grain(n int) Option { return Option{grain: n} }

// QuickItems promises that, whatever the arguments, a grain of items takes a
// core well under a second, and a whole run takes a GPU no longer. A run then
// starts at full size, rather than by timing a few items, which saves some
// microseconds. Its twin may run on the caller's goroutine.
func QuickItems() Option { return Option{quickItems: true} }

const defaultGrain = 4096

func (l *Launch) apply(opts []Option) {
	for _, o := range opts {
		if o.itemsPerThread > 0 {
			l.ItemsPerThread = min(o.itemsPerThread, layout.MaxOptionItems)
		}
		if o.grain > 0 {
			l.Grain = min(o.grain, layout.MaxOptionItems)
		}
		if o.quickItems {
			l.QuickItems = true
		}
	}
}
