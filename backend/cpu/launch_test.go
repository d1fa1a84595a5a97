package cpu

import (
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/internal/pace"
)

func TestSlowGeneratedItemsStillFillTheirVectors(t *testing.T) {
	var sizes []int
	slow := func(r backend.Range) {
		sizes = append(sizes, r.Hi-r.Lo)
		time.Sleep(pace.Target)
	}
	d := &driver{Options: Options{Path: backend.AVX2, Workers: 1}}
	err := d.Launch(backend.Launch{Items: 33, Grain: 4096, Twin: slow, Source: slow, Interrupted: func() error { return nil }})
	if want := []int{1, 16, 16}; err != nil || !slices.Equal(sizes, want) {
		t.Errorf("got slabs of %v and %v, want %v", sizes, err, want)
	}
}
