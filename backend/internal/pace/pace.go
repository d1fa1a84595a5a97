// Package pace sizes the slabs of a launch by time, so that both backends notice
// cancellation promptly however slow the items are.
//
// A run times a few items, or one wave of GPU threads, and then aims at 20 ms for each slab. That also keeps a
// display GPU's watchdog quiet. The timing is skipped with backend.QuickItems, and for a generated kernel that has
// no long loop, whose cost is known. One that has may go by the timing of its last run. In a hand-written kernel a
// single item cannot be interrupted, nor a slab whose items turn slow.
package pace

import "time"

// Target is how long a slab should take: far longer than starting one, and far
// shorter than a user's patience or the watchdog of a GPU that drives a display.
const Target = 20 * time.Millisecond

// Affordable is the number of items, from 1 to most, that fit in the Target if
// they are like the items that have just taken so long.
func Affordable(items int, took time.Duration, most int) int {
	fitting := float64(items) * float64(Target) / float64(max(took, 1))
	if fitting >= float64(most) {
		return most
	}
	return max(int(fitting), 1)
}

// WholeUnits rounds items down to a multiple of unit, but not to zero.
func WholeUnits(items, unit int) int { return max(items-items%unit, unit) }
