//go:build cgo && linux

package cuda

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/kernelabi"
)

func TestGeneratedPTXGetsWhatACardHas(t *testing.T) {
	const (
		minimum   = "\n\tmin.f32 %f3,%f1,%f2;\n\t" + kernelabi.OnlyIfOld + "\n\tselp.f32 %f3,0f7FFFFFFF,%f3,%p1;\n"
		withNaN   = "\n\tmin.NaN.f32 %f3,%f1,%f2;\n\t// \tselp.f32 %f3,0f7FFFFFFF,%f3,%p1;\n"
		generated = kernelabi.Target + kernelabi.AwaitNote + minimum
	)
	for _, c := range []struct {
		name       string
		capability int
		canOverlap bool
		ptx, want  string
	}{
		{"an old card", 75, false, generated, generated},
		{"compute capability 8.0", 80, false, generated, ".version 7.0\n.target sm_80\n" + kernelabi.AwaitNote + withNaN},
		{"one that overlaps launches", 90, true, generated, ".version 7.8\n.target sm_90\ngriddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;" + withNaN},
		{"PTX that is not ours", 90, true, kernelabi.Target + minimum, kernelabi.Target + minimum},
	} {
		d := &driver{card: card{canOverlap: c.canOverlap}}
		d.info.Capability = c.capability
		if diff := cmp.Diff(c.want, d.upgraded(c.ptx)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}
