package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// Target is the file that Create would make or replace for path, with symbolic
// links followed. It is empty for a pipe, a device or an open descriptor. A rename needs only the
// folder's permission, so a file that may not be written is refused here.
func Target(path string) (string, error) {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return followLinks(path), nil
	case err != nil:
		return "", err
	case old.IsDir():
		return "", inputerr.Errorf("%s is a folder", path)
	case !old.Mode().IsRegular() || isDescriptor(path):
		return "", nil
	case old.Mode().Perm()&0o222 == 0 || !mayWrite(path):
		return "", inputerr.Errorf("%s is write-protected: remove it, or choose another name", path)
	}
	return followLinks(path), nil
}

// isDescriptor reports whether path names a file that the shell has opened, perhaps to append to it.
func isDescriptor(path string) bool {
	return path == "/dev/stdout" || path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

// followLinks also follows a link whose target does not exist yet, as a shell's > does.
func followLinks(path string) string {
	const maxLinks = 255 // a loop of links has failed in Stat already
	for range maxLinks {
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(link) {
			folder, _ := filepath.Split(path)
			link = folder + link // cleaning a ".." away would be wrong in a folder that is itself a link
		}
		path = link
	}
	return path
}

// folderOf is filepath.Dir without the cleaning.
func folderOf(path string) string {
	folder, _ := filepath.Split(path)
	return folder + "."
}

// SamePlace reports whether two paths lead to one file, or would if it were made.
func SamePlace(a, b string) bool {
	if sameFile(a, b) {
		return true
	}
	a, b = followLinks(a), followLinks(b)
	return filepath.Base(a) == filepath.Base(b) && sameFile(folderOf(a), folderOf(b))
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
