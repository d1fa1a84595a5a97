package provenance

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ChangedFile names a file that this program was built from, and that is not as its kernel's origins record it. The first
// origin is the kernel's own package. compiledFrom is where the Go compiler saw that package's GeneratedFile.
//
// It gives "" if there is none, and also if the files on disk cannot be taken for those that the
// program was built from: they are not near it, or are newer than it, or belong to another generation.
func ChangedFile(origins []Origin, compiledFrom string) string {
	build, err := thisBuild()
	if err != nil || len(origins) == 0 {
		return ""
	}
	modules := build.nearModules(compiledFrom)
	home, isNear := origins[0].folderAmong(modules)
	if !isNear {
		return ""
	}
	for _, origin := range origins {
		dir, isNear := origin.folderAmong(modules)
		if !isNear {
			continue
		}
		now, err := new(Scanner).Scan(&origin, dir, origin.Module == origins[0].Module)
		if err != nil {
			continue
		}
		for _, name := range differing(origin.Files, now) {
			path := filepath.Join(dir, name)
			witness := path
			if now[name] == "" && !exists(path) {
				witness = dir // which changed when the file went
			}
			if build.cameAfter(witness) && stillRecords(home, origin.Files[name], now[name]) {
				return path
			}
		}
	}
	return ""
}

func (o *Origin) folderAmong(modules map[string]string) (dir string, found bool) {
	root, found := modules[o.Module]
	return filepath.Join(root, strings.TrimPrefix(o.Package, o.Module)), found
}

// differing lists the files that have been edited, added or removed, in order.
func differing(then, now map[string]string) []string {
	names := slices.Concat(slices.Collect(maps.Keys(then)), slices.Collect(maps.Keys(now)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return then[name] == now[name] })
}

// stillRecords reports whether the generated code on disk is as stale as this program's. If it is not, the
// program came from other sources, whatever its date: it may have been copied or downloaded to here.
// A digest is too long to be there by chance. That of a file which is new has no old one, and must not be there yet.
func stillRecords(home, oldDigest, newDigest string) bool {
	generated, err := os.ReadFile(filepath.Join(home, GeneratedFile))
	if oldDigest == "" {
		return err == nil && !bytes.Contains(generated, []byte(newDigest))
	}
	return bytes.Contains(generated, []byte(oldDigest))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
