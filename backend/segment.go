package backend

// Segment gives the run that holds id, where run k starts at starts[k] and ends
// where the next starts: the greatest k with starts[k] <= id, or -1 if there is
// none. So it passes over empty runs. The starts must not fall.
//
// It is for a kernel that has starts among its arguments, as Data is. It is
// quickest when neighbouring items ask for ids in the same run or the next few.
func Segment[T int32 | int64 | uint32 | uint64](starts Buffer[T], id T) int {
	data, earlier := starts.Data(), memo()
	lo, hi := 0, len(data) // the first start above id is in this range, or there is none
	if guess := *earlier - 1; uint(guess) < uint(hi) && data[guess] <= id {
		if uint(guess+1) >= uint(hi) || id < data[guess+1] {
			return guess
		}
		lo, hi = gallop(data, id, guess+2)
	}
	for lo < hi {
		middle := int(uint(lo+hi) >> 1)
		if data[middle] <= id {
			lo = middle + 1
		} else {
			hi = middle
		}
	}
	*earlier = lo
	return lo - 1
}

// gallop narrows the range that starts at from, in steps that double.
func gallop[T int32 | int64 | uint32 | uint64](data []T, id T, from int) (lo, hi int) {
	lo = from
	for stride := 1; ; stride *= 2 {
		probe := lo + stride - 1
		if uint(probe) >= uint(len(data)) || data[probe] > id {
			return lo, min(probe, len(data))
		}
		lo = probe + 1
	}
}

// memo is known to lockstep-gen. In a kernel its variable may start as an earlier item left it, or as any number.
func memo() *int { return new(int) }
