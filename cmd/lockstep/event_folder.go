package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/npy"
)

// The folders that Opticks and Simphony save.

// eventFolder is the path of one such as A003, or "" if there is none.
type eventFolder string

func (f eventFolder) file(name string) string { return filepath.Join(string(f), name) }

func (f eventFolder) gensteps() string     { return f.file("genstep.npy") }
func (f eventFolder) inputPhotons() string { return f.file("inphoton.npy") }
func (f eventFolder) record() string       { return f.file("record.npy") }

// fold is the array that NPFold_meta.txt would be the meta file of.
func (f eventFolder) fold() string { return f.file("NPFold.npy") }

// results are the files of a run's own photons. One that lockstep wrote is none.
func (f eventFolder) results() []string {
	return slices.DeleteFunc([]string{f.file("photon.npy"), f.file("hit.npy")}, func(path string) bool {
		meta, _ := npy.ReadMeta(path)
		return !exists(path) || meta.Get("lockstep_format") != ""
	})
}

// numberedName is such as A003 or 003, and not a date.
var numberedName = regexp.MustCompile(`^(?:[A-Za-z]([0-9]+)|([0-9]{3}))$`)

// number gives the event's, and says where that stands. The place is "" if the folder does not tell.
func (f eventFolder) number() (number uint64, place string, err error) {
	meta, err := npy.ReadMeta(f.fold())
	if err != nil {
		return 0, "", err
	}
	if text := meta.Get("index"); text != "" {
		place = npy.FindMeta(f.fold())
		number, err = strconv.ParseUint(text, 10, 64)
		if err != nil {
			return 0, "", inputerr.Errorf("%s: index: %.40q is not an event number: give --event", place, text)
		}
		return number, place, nil
	}
	whole, err := filepath.Abs(string(f))
	if err == nil {
		whole, err = filepath.EvalSymlinks(whole)
	}
	digits := numberedName.FindStringSubmatch(filepath.Base(whole))
	if err != nil || digits == nil {
		return 0, "", err
	}
	number, err = strconv.ParseUint(digits[1]+digits[2], 10, 64)
	if err != nil {
		return 0, "", inputerr.Errorf("%s: the digits of its name are too large an event number: give --event", f)
	}
	return number, "the folder's name", nil
}

var tablesBelowGeometry = []string{"CSGFoundry", "SSim", "stree", "standard"}

// geometryTable is the path of a table in a geometry folder, or in any folder on the way down from one.
// If there is no such file, it is where the table should be.
func geometryTable(folder, name string) string {
	at := func(depth int) string {
		return filepath.Join(folder, filepath.Join(tablesBelowGeometry[depth:]...), name)
	}
	for depth := range len(tablesBelowGeometry) + 1 {
		if exists(at(depth)) {
			return at(depth)
		}
	}
	return at(0)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
