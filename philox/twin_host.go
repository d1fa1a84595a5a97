package philox

import (
	"github.com/lockstep/lockstep/backend"
)

// In cuRAND's host order, values come in groups of four, each from the next of
// hostStreams subsequences. A round is one group from every subsequence. A group
// takes one block, or two if its values are float64s.
const (
	groupValues = 4
	hostStreams = 65536
)

func hostTwin(r backend.Range, a *hostArgs) {
	width := a.Form.Width()
	groupWords := groupValues * width
	out := a.Out.Data()[r.Lo*width : r.Hi*width]
	index := a.Start + uint64(r.Lo)
	for len(out) > 0 {
		group, unwanted := index/groupValues, int(index%groupValues)*width
		var written int
		if unwanted == 0 && len(out) >= groupWords {
			written = a.fillGroups(r.Path, out, group)
		} else { // only a part of this group is in the range
			var edge [2 * blockWords]uint32
			a.fillGroups(r.Path, edge[:groupWords], group)
			written = copy(out, edge[unwanted:groupWords])
		}
		out = out[written:]
		index += uint64(written / width)
	}
}

// fillGroups writes whole groups from the given one on, for as long as they come
// from the same place in successive subsequences, and counts the words.
func (a *hostArgs) fillGroups(path backend.Path, out []uint32, group uint64) int {
	stream, round := group%hostStreams, group/hostStreams

	// The offset skips rounds of single words. The subsequences before its own have skipped one more.
	offsetGroup := a.Offset / groupValues
	skippedRounds, endStream := offsetGroup/hostStreams, uint64(hostStreams)
	if stream < offsetGroup%hostStreams {
		skippedRounds++
		endStream = offsetGroup % hostStreams
	}

	width := a.Form.Width()
	groups := min(len(out)/(groupValues*width), int(endStream-stream))
	// A skipped round took one block, and each round since has taken a group's.
	number := skippedRounds + uint64(width)*(round-skippedRounds)
	words := groups * groupValues * width
	blockRun{Seed: a.Seed, Subsequence: stream, Number: number, Form: a.Form, IsAcross: true}.fill(path, out[:words])
	return words
}
