package pace

import (
	"math"
	"testing"
	"time"
)

func TestAffordable(t *testing.T) {
	for _, c := range []struct {
		items      int
		took       time.Duration
		most, want int
	}{
		{100, Target / 4, 1000, 400}, {100, 4 * Target, 1000, 25}, {100, 0, 1000, 1000},
		{1, time.Hour, 1000, 1}, {1 << 60, 1, math.MaxInt, math.MaxInt},
	} {
		if got := Affordable(c.items, c.took, c.most); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
	if WholeUnits(1000, 256) != 768 || WholeUnits(3, 256) != 256 {
		t.Error("the units are not whole")
	}
}
