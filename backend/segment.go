package backend

// Segment gives the run that holds id, where run k starts at starts[k] and ends
// where the next starts: the greatest k with starts[k] <= id, or -1 if there is
// none. So it passes over empty runs. The starts must not fall.
//
// It is for a kernel that has starts among its arguments, as Data is.
func Segment[T int32 | int64 | uint32 | uint64](starts Buffer[T], id T) int {
	data := starts.Data()
	lo, hi := 0, len(data) // the first start above id is in this range, or there is none
	for lo < hi {
		middle := int(uint(lo+hi) >> 1)
		if data[middle] <= id {
			lo = middle + 1
		} else {
			hi = middle
		}
	}
	return lo - 1
}
