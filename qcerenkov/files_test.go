package qcerenkov_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lockstep/lockstep/internal/files/npy"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/qcerenkov"
)

func TestOpticksFiles(t *testing.T) {
	write := func(element npy.Type, shape ...uint64) string {
		path, header := filepath.Join(t.TempDir(), "bnd.npy"), npy.Header{Type: element, Shape: shape}
		Must(0, os.WriteFile(path, append(header.Bytes(), make([]byte, int(header.Shape.Count())*element.Size())...), 0o644))
		return path
	}
	_, err := qcerenkov.ReadGensteps(write(npy.F8, 2, 6, 4))
	Refused(t, err, "f8 cannot hold")
	_, err = qcerenkov.ReadGensteps(write(npy.F4, 2, 4, 4))
	Refused(t, err, "(n, 6, 4)")
	if got := Must(qcerenkov.ReadMedia(write(npy.F8, 1, 4, 2, 39, 4))).Domain(); got != (qcerenkov.Domain{Low: 60, Step: 20}) {
		t.Errorf("got %v", got)
	}
	odd := write(npy.F4, 1, 4, 2, 50, 4)
	_, err = qcerenkov.ReadMedia(odd)
	Refused(t, err, "domain_low", "bnd_meta.txt")
	Must(0, os.WriteFile(npy.MetaPath(odd), []byte("Domain_Low: 200\r\ndomain_step:2.5\r\n"), 0o644))
	if got := Must(qcerenkov.ReadMedia(odd)).Domain(); got != (qcerenkov.Domain{Low: 200, Step: 2.5}) {
		t.Errorf("got %v", got)
	}
}
