package diff_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/dataset"
	"github.com/lockstep/lockstep/internal/diff"
	. "github.com/lockstep/lockstep/internal/testdev"
	"github.com/lockstep/lockstep/sphoton"
)

func Example() {
	dir := Must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	save := func(name string, last sphoton.Photon) *dataset.File {
		path := filepath.Join(dir, name)
		Must(0, os.WriteFile(path, sphoton.AppendText(nil, append(make([]sphoton.Photon, 5000), last)), 0o644))
		return Must(dataset.Open(path))
	}
	a, b := save("a.txt", sphoton.Photon{Time: 1}), save("b.txt", sphoton.Photon{Time: math.Nextafter32(1, 2)})

	exact := Must(diff.Values(context.Background(), a, b, diff.Options{}))
	loose := Must(diff.Values(context.Background(), a, b, diff.Options{Tolerant: true, ULP: 1}))
	place, _, _ := strings.Cut(exact.First, ":")
	fmt.Println(place, exact.Failed, loose.Failed)
	// Output: photon 5000, field Time 1 0
}
