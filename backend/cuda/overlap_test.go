//go:build cgo && linux

package cuda

import "testing"

func TestWhichLaunchesStartEarly(t *testing.T) {
	const multiprocessors = 132
	d := &driver{card: card{residentThreads: multiprocessors * 2048}}
	d.info.Units = multiprocessors
	for _, c := range []struct {
		name            string
		blocks, threads int
		hasLoops, want  bool
	}{
		{"a short step that fits on the card", 8 * multiprocessors, 256, false, true},
		{"one that does not", 8*multiprocessors + 1, 256, false, false},
		{"one large block with loops", 1, 1024, true, true},
		{"as many small blocks as make an ordinary one", 4, 64, true, true},
		{"the tiles of a matrix product", 96, 256, true, false},
	} {
		if got := d.gainsByEarlyStart(c.blocks, c.threads, c.hasLoops); got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}
