package conformance

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memview"
	. "github.com/lockstep/lockstep/internal/testdev"
)

// The cases leave out the largest calls, and hold the offsets only to other devices.
func TestEveryRecordedPyTorchCall(t *testing.T) {
	var l loader
	calls := recordedCalls(&l)
	if l.err != nil || len(calls) != 49 {
		t.Fatalf("%d calls, %v", len(calls), l.err)
	}
	check := func(t *testing.T, dev backend.Device) {
		for i, call := range calls {
			outputs := Must(Case{Kernel: "pytorch", Run: call.run}.try(t.Context(), dev, 0, poisonOfDevice))
			if got := fmt.Sprintf("%x", sha256.Sum256(outputs[0].data())); got != call.SHA256 {
				t.Errorf("call %d, %s of %d %s, has the digest %s", i, call.Call, call.N, call.Dtype, got)
			}
			if got := memview.As[uint64](outputs[1].data())[0]; got != call.OffsetAfter {
				t.Errorf("call %d leaves the offset %d, not %d", i, got, call.OffsetAfter)
			}
		}
	}
	t.Run("cpu", func(t *testing.T) { check(t, Open(t, "cpu")) })
	t.Run("cuda", func(t *testing.T) { check(t, Open(t, "cuda")) })
}
