package sheet_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/cmd/lockstep/internal/sheet"
	"github.com/lockstep/lockstep/internal/dataset"
	. "github.com/lockstep/lockstep/internal/testdev"
)

func Example() {
	dir := Must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "photons.txt")
	Must(0, os.WriteFile(path, []byte("0 0 0 0 0 0 1 1 0 0 420\n1 2 3 4 0 1 0 1 0 0 500\n"), 0o644))

	var picture bytes.Buffer
	Must(0, sheet.Draw(context.Background(), &picture, true, Must(dataset.Open(path))))
	fmt.Println(strings.Contains(picture.String(), "wavelength (nm)"))
	// Output: true
}
