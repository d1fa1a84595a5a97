// Package timing is what the benchmarks that print tables share: their flags, a fair way to time rivals, and the table.
package timing

import (
	"flag"
	"regexp"
	"slices"
	"time"
)

var (
	only     = flag.String("jobs", "", "time only the jobs that match this regular expression")
	patience = flag.Duration("each", 200*time.Millisecond, "the time to spend on each figure")
)

// IsChosen says whether the flag -jobs asks for that job.
func IsChosen(job string) bool { return regexp.MustCompile(*only).MatchString(job) }

// Race times the contestants by turns, so that what else the machine does falls on all alike, and gives the median of each.
func Race(contestants ...func()) []time.Duration {
	const rounds = 3
	times := make([][]time.Duration, len(contestants))
	for range rounds {
		for k, run := range contestants {
			for start := time.Now(); time.Since(start) < *patience/rounds; {
				before := time.Now()
				run()
				times[k] = append(times[k], time.Since(before))
			}
		}
	}
	medians := make([]time.Duration, len(contestants))
	for k := range times {
		slices.Sort(times[k])
		medians[k] = times[k][len(times[k])/2]
	}
	return medians
}

// Speed is ours as a multiple of the peer's.
func Speed(ours, peer time.Duration) float64 { return float64(peer) / float64(ours) }
