package diff

import (
	"math"
	"math/bits"
)

// Spread counts pairs of floats by how many ULP apart they are.
type Spread struct {
	// Counts has the bins 0, 1, 2, 3 to 4, 5 to 8, and so on.
	Counts [66]uint64
	// Unmeasured are the pairs that differ by a NaN, an infinity or an overflow.
	Unmeasured uint64
}

// binOf has no branch: for 0 the subtraction wraps round to a length of 64, which the borrow takes back.
func binOf(steps uint64) int {
	below, borrow := bits.Sub64(steps, 1, 0)
	return (1 + bits.Len64(below)) * int(1-borrow)
}

// rangeOf gives the least and the most steps in a bin.
func rangeOf(bin int) (least, most uint64) {
	switch {
	case bin <= 1:
		return uint64(bin), uint64(bin)
	case bin > 64:
		return 1<<63 + 1, math.MaxUint64
	}
	return 1<<(bin-2) + 1, 1 << (bin - 1)
}

// spreadBin is the pairs that are from so many ULP apart to so many.
type spreadBin struct {
	From  uint64 `json:"from"`
	To    uint64 `json:"to"`
	Count uint64 `json:"count"`
}

// bins lists those that are not empty.
func (s *Spread) bins() (bins []spreadBin) {
	for bin, n := range s.Counts {
		if from, to := rangeOf(bin); n > 0 {
			bins = append(bins, spreadBin{from, to, n})
		}
	}
	return bins
}

func (s *Spread) add(other *Spread) {
	s.Unmeasured += other.Unmeasured
	for bin, n := range other.Counts {
		s.Counts[bin] += n
	}
}

func (s *Spread) measured() (pairs uint64) {
	for _, n := range s.Counts {
		pairs += n
	}
	return pairs
}

// within is the end of the first bin up to which a share of the measured pairs lie.
func (s *Spread) within(share float64) (steps uint64) {
	wanted, sum := share*float64(s.measured()), 0.0
	for bin, n := range s.Counts {
		if sum += float64(n); sum >= wanted {
			_, steps = rangeOf(bin)
			break
		}
	}
	return steps
}
