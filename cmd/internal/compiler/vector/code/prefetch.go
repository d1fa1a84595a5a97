package code

// A core has room for few misses, and a burst of prefetches stalls it as the stores would. So a loop
// over the items asks for the lines of a later iteration one at a time, all through its arithmetic.
//
//	loop { p; q; markahead; store }     →     loop { prefetchahead 0; p; q; prefetchahead 64; markahead; store }

// aheadLines is what to prefetch in each iteration of the loop around a MarkAhead.
type aheadLines struct {
	mark    *Value
	offsets []int64
}

// PrefetchThroughout notes the pointer. The next iteration of the loop in hand prefetches at the offsets from that.
func (b *Builder) PrefetchThroughout(offsets []int64) {
	b.ahead = append(b.ahead, aheadLines{b.Emit(MarkAhead, Immediates{}), offsets})
}

// spreadPrefetches puts them evenly among the instructions on the way from the loop's start to its end by way of the mark.
func (b *Builder) spreadPrefetches(lines aheadLines) {
	way, places := []*Region{lines.mark.Region}, len(lines.mark.Region.Values)
	for r := way[0]; !r.IsLoop(); {
		r = r.Parent()
		way, places = append(way, r), places+len(r.Values)
	}
	passed, placed := 0, 0
	for i := len(way) - 1; i >= 0; i-- {
		var values []*Value
		for _, v := range way[i].Values {
			for passed++; placed*places < passed*len(lines.offsets); placed++ {
				values = append(values, b.newValue(PrefetchAhead, Immediates{lines.offsets[placed]}, nil, way[i]))
			}
			values = append(values, v)
		}
		way[i].Values = values
	}
}
