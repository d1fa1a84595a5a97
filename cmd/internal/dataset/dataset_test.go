package dataset

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/sphoton"
)

func open(t *testing.T, name string, content []byte) (*File, error) {
	path := filepath.Join(t.TempDir(), name)
	testdev.Must(0, os.WriteFile(path, content, 0o644))
	f, err := Open(path, 2)
	if err == nil {
		t.Cleanup(f.Close)
	}
	return f, err
}

func TestEveryFormGivesTheSamePhotonsOnEachPass(t *testing.T) {
	want := make([]sphoton.Photon, 5000) // more than two blocks
	var wide []float64
	for i := range want {
		want[i].Time = float32(i) / 3
	}
	for _, v := range memview.As[float32](want) {
		wide = append(wide, float64(v))
	}
	for name, content := range map[string][]byte{
		"misnamed.txt": append(npy.Header{Type: npy.F4, Shape: npy.Shape{5000, 4, 4}}.Bytes(), memview.Bytes(want)...),
		"wide.npy":     append(npy.Header{Type: npy.F8, Shape: npy.Shape{50, 100, 4, 4}}.Bytes(), memview.Bytes(wide)...),
		"text":         sphoton.AppendText(nil, want),
	} {
		f := testdev.Must(open(t, name, content))
		for range 2 {
			var got []sphoton.Photon
			testdev.Must(0, f.EachPhoton(t.Context(), func(p *sphoton.Photon) { got = append(got, *p) }))
			testdev.SameBits(t, got, want)
		}
		ctx, cancel := context.WithCancel(t.Context())
		if err := f.EachPhoton(ctx, func(*sphoton.Photon) { cancel() }); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
		cancel()
	}
	_, err := open(t, "text.npy", []byte("1 2 3"))
	testdev.Refused(t, err, "not a .npy")
}

func TestWidePhotonsHaveIntegersInEitherForm(t *testing.T) {
	wide := []uint64{0: math.Float64bits(0.1), 14: 7, 15: math.Float64bits(float64(math.Float32frombits(7)))}
	RestoreIntegers(memview.Bytes(wide))
	testdev.SameBits(t, wide, []uint64{0: math.Float64bits(0.1), 14: 7, 15: 7})
}

func TestTheReservoirIsEven(t *testing.T) {
	r, sum := NewReservoir[float64](1000), 0.0
	for i := range 100_000 {
		if place := r.Offer(); place != nil {
			*place = float64(i)
		}
	}
	for _, v := range r.Sample {
		sum += v
	}
	if mean := sum / 1000; r.Seen != 100_000 || math.Abs(mean-50_000) > 4*913 { // its standard error is 913
		t.Errorf("the sample's mean is %v", mean)
	}
}
