package dataset_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/dataset"
	. "github.com/lockstep/lockstep/internal/testdev"
	"github.com/lockstep/lockstep/sphoton"
)

func Example() {
	dir := Must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "photons.txt")
	Must(0, os.WriteFile(path, []byte("0 0 0 0 0 0 1 1 0 0 420\n"), 0o644))

	err := Must(dataset.Open(path)).EachPhoton(context.Background(), func(p *sphoton.Photon) { fmt.Println(p.Mom, p.Wavelength) })
	fmt.Println(err)
	// Output:
	// [0 0 1] 420
	// <nil>
}
