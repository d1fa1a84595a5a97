package atomicfile

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// suffix ends the name of a file that is not whole yet.
const suffix = ".partial"

// prefix starts it, and leaves room for the rest within a file system's 255 bytes.
func prefix(name string) string {
	const longest = 200
	return "." + strings.ToValidUTF8(name[:min(len(name), longest)], "") + "."
}

// hiddenName is a hidden name beside target.
func hiddenName(target, tag string) string {
	folder, name := filepath.Split(target)
	return folder + prefix(name) + tag + suffix
}

func randomTag() string { return rand.Text()[:8] }

// createPartial makes a new file beside target, and claims it.
func createPartial(target string) (file *os.File, release func(), err error) {
	for {
		file, err = unfinished.create(hiddenName(target, randomTag()))
		if err != nil {
			return nil, nil, err
		}
		release = claim(file.Name())
		_, err = os.Stat(file.Name())
		if !errors.Is(err, os.ErrNotExist) {
			return file, release, nil
		}
		// Before it was claimed, another process took it for a leftover.
		_ = file.Close()
		release()
	}
}

// RemoveLeftovers frees the space of earlier tries at path that were killed.
// It leaves the files that a running process is writing.
func RemoveLeftovers(path string) {
	target := followLinks(path)
	folder, name := filepath.Split(target)
	entries, _ := os.ReadDir(folderOf(target))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix(name)) && strings.HasSuffix(entry.Name(), suffix) {
			removeIfUnclaimed(folder + entry.Name())
		}
	}
}

// isStale reports whether a file has not been written for so long that its writer must be gone.
func isStale(name string) bool {
	const longestPause = time.Hour
	info, err := os.Stat(name)
	return err == nil && time.Since(info.ModTime()) > longestPause
}

// registry is the hidden files that this process has made and not yet removed.
type registry struct {
	mu        sync.Mutex
	names     map[string]bool
	abandoned bool
}

var (
	unfinished   = registry{names: map[string]bool{}}
	errAbandoned = errors.New("the program is ending")
)

// while runs change unless Abandon has been called, and makes Abandon wait for it.
func (r *registry) while(change func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.abandoned {
		return errAbandoned
	}
	return change()
}

func (r *registry) create(name string) (file *os.File, err error) {
	err = r.while(func() error {
		file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			r.names[name] = true
		}
		return err
	})
	return file, err
}

func (r *registry) remove(name string) {
	_ = r.while(func() error { // if it fails, the file has gone already
		delete(r.names, name)
		return os.Remove(name)
	})
}

// Abandon removes every unfinished file, and lets no more be made or committed.
// It is for a program that must exit while some goroutine is stuck.
func Abandon() {
	unfinished.mu.Lock()
	defer unfinished.mu.Unlock()
	unfinished.abandoned = true
	for name := range unfinished.names {
		_ = os.Remove(name)
	}
}
