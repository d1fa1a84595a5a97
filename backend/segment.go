package backend

// Segment gives the run that holds id, where run k starts at starts[k] and ends
// where the next starts: the greatest k with starts[k] <= id, or -1 if there is
// none. So it passes over empty runs. The starts must not fall.
//
// It is for a kernel that has starts among its arguments, as Data is. It is
// quickest when neighbouring items ask for ids in the same run or the next few.
func Segment[T int32 | int64 | uint32 | uint64](starts Buffer[T], id T) int {
	data, earlier := starts.Data(), memo()
	guess := int(uint32(*earlier) % mostGuessed)
	lo, hi := 0, len(data)          // the first start above id is in this range, or there is none
	if guess+1 < hi && guess < hi { // the second spares a bounds check
		start, end := data[guess], data[guess+1]
		if uint64(id)-uint64(start) < uint64(end)-uint64(start) {
			return guess
		}
		if end <= id && guess > 0 { // 0 is where a first search starts, and one from there would take twice the steps
			lo, hi = gallop(data, id, guess+2)
		}
	}
	for lo < hi {
		middle := int(uint(lo+hi) >> 1)
		if data[middle] <= id {
			lo = middle + 1
		} else {
			hi = middle
		}
	}
	*earlier = max(min(lo-1, len(data)-2), 0) // the last run has no end, so it is found from the one before
	return lo - 1
}

// Segment is ordinary Go with a hint, which a back end keeps from one item to the next. Any hint gives the same result.

// mostGuessed keeps the usual case in 32 bits, offsets and all. A later run takes a longer search.
const mostGuessed = 1 << 28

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
