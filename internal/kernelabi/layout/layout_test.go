package layout_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

type pair struct{ A, B uint16 }

type args struct {
	Pairs [2]pair
	Out   backend.Buffer[pair]
	Last  float32
}

func TestLeavesLieWhereCPutsThem(t *testing.T) {
	described := layout.Of[args]()
	var got []string
	for _, leaf := range described.Leaves() {
		got = append(got, fmt.Sprint(leaf.Path, "@", leaf.Offset))
	}
	want := []string{"Pairs[0].A@0", "Pairs[0].B@2", "Pairs[1].A@4", "Pairs[1].B@6", "Out@8", "Last@24"}
	if !slices.Equal(got, want) || described.Size() != 32 || described.Align() != 8 || layout.CheckKernel("k", described) != nil {
		t.Errorf("got %v, in %d bytes", got, described.Size())
	}
}

func TestTheEntryFollowsTheLayoutAndNothingElse(t *testing.T) {
	type renamed args
	entries := []string{
		layout.Entry("k", layout.Of[struct{ A, B uint32 }]()),
		layout.Entry("k", layout.Of[struct{ B, A uint32 }]()),
		layout.Entry("k", layout.Of[struct{ A, B float32 }]()),
		layout.Entry("k", layout.Of[struct{ A backend.Buffer[float32] }]()),
		layout.Entry("k", layout.Of[struct{ A backend.Buffer[uint32] }]()),
		layout.Entry("k", layout.Of[struct{ A backend.Texture[float32] }]()),
	}
	slices.Sort(entries)
	if len(slices.Compact(entries)) != 6 || layout.Entry("k", layout.Of[args]()) != layout.Entry("k", layout.Of[renamed]()) {
		t.Errorf("got %v", entries)
	}
}

func TestWhatCannotCrossIsRefused(t *testing.T) {
	type tree struct{ Children backend.Buffer[tree] }
	Refused(t, layout.CheckElement(layout.Of[tree]()), "tree.Children", "inside a buffer")
	Refused(t, layout.CheckElement(layout.Of[[0]uint32]()), "empty array")
	Refused(t, layout.CheckElement(layout.Of[struct{}]()), "no fields")
	Refused(t, layout.CheckKernel("two words", layout.Of[args]()), "C identifier")
}
