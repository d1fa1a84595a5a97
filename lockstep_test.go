package lockstep_test

import (
	"errors"
	"testing"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func TestOpen(t *testing.T) {
	for _, name := range []string{"", "gpu", "cuda:x", "cuda:-1", "cpu:", "cpu:sse2", "auto:0"} {
		_, err := lockstep.Open(name)
		Refused(t, err)
	}
	if name := Open(t, "CPU:Portable").Info().Name; name != "cpu:portable" {
		t.Errorf("opened %s", name)
	}
	infos, noGPU := lockstep.Devices()
	auto := Open(t, "auto").Info()
	if auto.Name != infos[0].Name || errors.Is(auto.Fallback, backend.ErrUnavailable) != (noGPU != nil) {
		t.Errorf("auto took %v for the reason %v; the list is %v, %v", auto, auto.Fallback, infos, noGPU)
	}
}
