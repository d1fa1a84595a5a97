package dataset

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// OpenFolder finds the .npy files in a folder and in those below it. An array's name
// is its path from there, without the extension, as it would be in an .npz.
func OpenFolder(folder string) (*Set, error) {
	w := walker{Set: NewSet(folder)}
	if err := w.walk(".", nil); err != nil {
		return nil, err
	}
	if len(w.arrays) == 0 {
		return nil, inputerr.Errorf("%s: the folder has no .npy file", folder)
	}
	w.warnOfOthers(w.others)
	return w.Set, nil
}

// walker fills the Set of a folder. Unlike fs.WalkDir it follows links, or else the arrays behind one would pass unseen.
type walker struct {
	*Set
	others []string
}

// walk takes a path from the Set's folder, and the folders on the way to it.
func (w *walker) walk(file string, above []fs.FileInfo) error {
	full := filepath.Join(w.Path, file)
	info, err := os.Stat(full)
	if err != nil || !info.IsDir() { // a broken link fails when it is opened
		return w.addFile(file, full)
	}
	isAbove := slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) })
	if isAbove || file != "." && strings.HasPrefix(path.Base(file), ".") {
		return nil
	}
	entries, err := os.ReadDir(full)
	if err != nil {
		return inputerr.Errorf("%w", err)
	}
	for _, entry := range entries {
		if err := w.walk(path.Join(file, entry.Name()), append(above, info)); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) addFile(file, full string) error {
	switch {
	case holdsNoData(file):
	case hasExtension(file, ".npy"):
		return w.Add(arrayName(file), func(context.Context) (*File, error) { return openNPY(full) })
	default:
		w.others = append(w.others, file)
	}
	return nil
}

func arrayName(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

// holdsNoData reports whether a file is a note, such as a meta file, or a hidden one that a system has left.
func holdsNoData(file string) bool {
	name := path.Base(file)
	if hasExtension(name, ".npy") {
		return strings.HasPrefix(name, "._") // macOS keeps a file's attributes under such a name
	}
	return strings.HasPrefix(name, ".") || slices.Contains([]string{".txt", ".json", ".log", ".md"}, strings.ToLower(path.Ext(name)))
}

func openNPY(file string) (*File, error) {
	if err := inputfile.CheckRegular(file); err != nil {
		return nil, err
	}
	input, err := inputfile.Open(file)
	if err != nil {
		return nil, err
	}
	f, err := readNPY(input)
	if err != nil {
		input.Close()
	}
	return f, err
}
