package aside_test

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/aside"
	. "github.com/lockstep/lockstep/internal/testdev"
)

func Example() {
	dir := Must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "result")
	Must(0, aside.WriteFile(path, []byte("older")))

	file := Must(aside.Create(path))
	Must(file.Write([]byte("half of a newer")))
	file.Discard()
	fmt.Println(string(Must(os.ReadFile(path))), len(Must(os.ReadDir(dir))))
	// Output: older 1
}
