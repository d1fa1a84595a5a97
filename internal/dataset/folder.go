package dataset

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/inputfile"
)

// OpenFolder finds the .npy files in a folder and in those below it. An array's name
// is its path from there, without the extension, as it would be in an .npz.
func OpenFolder(folder string) (*Set, error) {
	s := NewSet(folder)
	var others []string
	err := fs.WalkDir(os.DirFS(folder), ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return inputerr.Errorf("%s: %w", folder, err)
		case entry.IsDir() && file != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir() || holdsNoData(file):
			return nil
		case !hasExtension(file, ".npy"):
			others = append(others, file)
			return nil
		}
		return s.Add(arrayName(file), func(context.Context) (*File, error) { return openNPY(filepath.Join(folder, file)) })
	})
	if err == nil && len(s.arrays) == 0 {
		err = inputerr.Errorf("%s: the folder has no .npy file", folder)
	}
	if err != nil {
		return nil, err
	}
	s.warnOfOthers(others)
	return s, nil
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
