package cases

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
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
			offset := fmt.Sprintf("%x", sha256.Sum256(memview.Bytes([]uint64{call.OffsetAfter})))
			c := recordedCase(call.Call, fmt.Sprint(i), call.run, &conformance.Recording{SHA256: []string{call.SHA256, offset}})
			if err := conformance.Compare(t.Context(), dev, dev, 0, c); err != nil {
				t.Error(err)
			}
		}
	}
	t.Run("cpu", func(t *testing.T) { check(t, Open(t, "cpu")) })
	t.Run("cuda", func(t *testing.T) { check(t, Open(t, "cuda")) })
}
