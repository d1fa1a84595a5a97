package shard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/files/atomicfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// List replaces each folder among paths by the parts in it, for a merge into output.
func List(paths []string, output string) (parts []string, err error) {
	for _, path := range paths {
		info, _ := os.Stat(path) // any fault shows when it is read
		if info == nil || !info.IsDir() {
			parts = append(parts, path)
			continue
		}
		found, err := partsIn(path, output)
		if err != nil {
			return nil, err
		}
		parts = append(parts, found...)
	}
	return parts, nil
}

// partsIn finds the arrays whose meta files say that they are shards. So it passes
// over a run's inputs and an earlier merge, unless a whole run is all that there is.
func partsIn(folder, output string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, inputerr.Errorf("%w", err)
	}
	var shards, wholes []string
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || strings.HasPrefix(name, ".") || !strings.EqualFold(filepath.Ext(name), ".npy") {
			continue
		}
		path := filepath.Join(folder, name)
		meta, err := npy.ReadMeta(path)
		switch {
		case err != nil:
			return nil, err
		case meta.Get("lockstep_format") == "":
		case meta.Get("shard") == Whole.String():
			wholes = append(wholes, path)
		default:
			shards = append(shards, path)
		}
	}
	if len(wholes) > 1 {
		wholes = slices.DeleteFunc(wholes, func(path string) bool { return atomicfile.SamePlace(path, output) })
	}
	switch {
	case shards != nil:
		return shards, nil
	case len(wholes) == 1:
		return wholes, nil
	}
	return nil, inputerr.Errorf("%s holds no parts: a part is a .npy made with --shard, with its _meta.txt beside it", folder)
}
