//go:build cgo && linux

package cuda

import (
	"strings"

	"github.com/lockstep/lockstep/internal/kernelabi"
)

// leastForNaNs is the compute capability from which a minimum or a maximum can pass a NaN on.
const leastForNaNs = 80

// isGenerated goes by a comment that every kernel of lockstep-gen's has.
func isGenerated(ptx string) bool {
	return strings.Contains(ptx, kernelabi.Target) && strings.Contains(ptx, kernelabi.AwaitNote)
}

// upgraded gives the PTX to load. Generated PTX is written for the oldest cards, with notes where a newer one has a better instruction.
func (d *driver) upgraded(ptx string) string {
	if d.info.Capability < leastForNaNs || !isGenerated(ptx) {
		return ptx
	}
	target := ".version 7.0\n.target sm_80\n"
	// The line after an OnlyIfOld becomes a comment.
	changes := []string{"min.f32 ", "min.NaN.f32 ", "max.f32 ", "max.NaN.f32 ", kernelabi.OnlyIfOld + "\n", "// "}
	if d.overlaps(ptx) {
		target = ".version 7.8\n.target sm_90\n"
		changes = append(changes, kernelabi.AwaitNote, "griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;")
	}
	return strings.NewReplacer(append(changes, kernelabi.Target, target)...).Replace(ptx)
}
