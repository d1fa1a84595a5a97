// Package saved knows the folders that Opticks and Simphony save.
package saved

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// Event is the path of one such as A003, or "" if there is none.
type Event string

func (f Event) file(name string) string { return filepath.Join(string(f), name) }

// Gensteps is the path of the event's gensteps.
func (f Event) Gensteps() string { return f.file("genstep.npy") }

// InputPhotons is that of the photons that it was given.
func (f Event) InputPhotons() string { return f.file("inphoton.npy") }

// Record is that of its photons' steps.
func (f Event) Record() string { return f.file("record.npy") }

// Fold is the array that NPFold_meta.txt would be the meta file of.
func (f Event) Fold() string { return f.file("NPFold.npy") }

// Check refuses a folder that has no event.
func (f Event) Check() error {
	if !inputfile.Exists(f.Gensteps()) {
		return inputerr.Errorf("%s is not an event's folder, such as A000: it has no genstep.npy, which a run saves with OPTICKS_EVENT_MODE=Hit or above", f)
	}
	return nil
}

// Results are the files of a run's own photons. One that lockstep wrote is none.
func (f Event) Results() []string {
	return slices.DeleteFunc([]string{f.file("photon.npy"), f.file("hit.npy")}, func(path string) bool {
		return !inputfile.Exists(path) || npy.HasOurMeta(path)
	})
}

// numberedName is such as A003 or 003, and not a date.
var numberedName = regexp.MustCompile(`^(?:[A-Za-z]([0-9]+)|([0-9]{3}))$`)

// Number gives the event's, and says where that stands. The place is "" if the folder does not tell.
func (f Event) Number() (number uint64, place string, err error) {
	meta, err := npy.ReadMeta(f.Fold())
	if err != nil {
		return 0, "", err
	}
	if text := meta.Get("index"); text != "" {
		place = npy.FindMeta(f.Fold())
		number, err = strconv.ParseUint(text, 10, 64)
		if err != nil {
			return 0, "", inputerr.Errorf("%s: index: %.40q is not an event number", place, text)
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
		return 0, "", inputerr.Errorf("%s: the digits of its name are too large an event number", f)
	}
	return number, "the folder's name", nil
}

// EventAround is for one who has named an event's genstep.npy, and not its folder. For any other file the number is 0.
func EventAround(genstepPath string) (folder Event, number uint64) {
	folder = Event(filepath.Dir(genstepPath))
	if folder.Gensteps() == filepath.Clean(genstepPath) {
		number, _, _ = folder.Number()
	}
	return folder, number
}

var tablesBelowGeometry = []string{"CSGFoundry", "SSim", "stree", "standard"}

// GeometryTable is the path of a table in a geometry folder, or in any folder on the way down from one.
// If there is no such file, it is where the table should be.
func GeometryTable(folder, name string) string {
	at := func(depth int) string {
		return filepath.Join(folder, filepath.Join(tablesBelowGeometry[depth:]...), name)
	}
	for depth := range len(tablesBelowGeometry) + 1 {
		if inputfile.Exists(at(depth)) {
			return at(depth)
		}
	}
	return at(0)
}

// IsFolder tells a folder from a file.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
