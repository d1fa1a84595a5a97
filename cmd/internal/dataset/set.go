package dataset

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// The limits of a set.
const (
	maxArrays    = 1 << 18
	maxNameBytes = 4096
)

// Opener opens one array of a Set, anew for each call. The caller closes it.
type Opener func(ctx context.Context) (*File, error)

// Set is arrays by their names, or else a lone array that has none.
type Set struct {
	// Path is what messages call it.
	Path string
	// Lone is nil if the arrays have names.
	Lone *File
	// Warnings say what was passed over.
	Warnings []string

	arrays map[string]Opener
	input  *inputfile.File // the file that holds the arrays, if there is one
}

// NewSet is empty, and is filled by Add.
func NewSet(path string) *Set { return &Set{Path: path, arrays: map[string]Opener{}} }

// LoneSet takes over a file.
func LoneSet(f *File) *Set { return &Set{Path: f.Path, Lone: f} }

// Add gives an array its name.
func (s *Set) Add(name string, open Opener) error {
	switch {
	case len(name) > maxNameBytes:
		return inputerr.Errorf("%s: the name %.40q has more than %d bytes", s.Path, name, maxNameBytes)
	case s.Has(name):
		return inputerr.Errorf("%s: two arrays have the name %.200q", s.Path, name)
	case len(s.arrays) == maxArrays:
		return inputerr.Errorf("%s: a set may have up to %d arrays", s.Path, maxArrays)
	}
	s.arrays[name] = open
	return nil
}

// IsRaw reports whether the set is a raw dump.
func (s *Set) IsRaw() bool { return s.Lone != nil && s.Lone.IsRaw }

// Has reports whether an array has that name.
func (s *Set) Has(name string) bool { return s.arrays[name] != nil }

// Open takes a name that the set has.
func (s *Set) Open(ctx context.Context, name string) (*File, error) { return s.arrays[name](ctx) }

// PathOf is what messages call an array that has no file of its own.
func (s *Set) PathOf(name string) string { return fmt.Sprintf("%s[%s]", s.Path, Printable(name)) }

// Close closes the set's own file, or its lone array.
func (s *Set) Close() {
	if s.Lone != nil {
		s.Lone.Close()
	}
	if s.input != nil {
		s.input.Close()
	}
}

// Names lists the arrays that any of the sets has, in natural order.
func Names(sets ...*Set) []string {
	var names []string
	for _, s := range sets {
		names = slices.AppendSeq(names, maps.Keys(s.arrays))
	}
	slices.SortFunc(names, compareNaturally)
	return slices.Compact(names)
}

// Printable quotes a name that could break a line or a table, or act on a terminal.
func Printable(name string) string {
	if quoted := strconv.Quote(name); name == "" || strings.Contains(quoted, `\`) {
		return quoted
	}
	return name
}

// OpenSet opens a folder, or a file of any form that ReadSet takes.
func OpenSet(path string, passes int, raw Raw) (*Set, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() && path != inputfile.Stdin {
		return OpenFolder(path)
	}
	input, err := inputfile.Open(path)
	if err != nil {
		return nil, err
	}
	return ReadSet(input, passes, raw)
}

// ReadSet tells a file's form by its name or by its first bytes. A pipe that is no .npy or text, or is to be read in more
// than one pass, is first copied to a temporary file. The input is closed with the Set, or after an error.
func ReadSet(input *inputfile.File, passes int, raw Raw) (*Set, error) {
	var lone *File
	var err error
	isDump := raw.Type != nil && !isNPY(input)
	switch {
	case isDump && isNamedAsDump(input.Name):
		lone, err = raw.read(input)
	case startsWith(input, zipMagic), hasExtension(input.Name, ".npz") && !isNPY(input):
		return readContainer(input, (*Set).addNPZ)
	case isSafetensors(input) && !isNPY(input):
		return readContainer(input, (*Set).addSafetensors)
	case isDump:
		if err = checkHead(input, raw.formsRead()); err == nil {
			lone, err = raw.read(input)
		}
	default:
		lone, err = readLone(input, passes, raw.formsRead())
	}
	if err != nil {
		input.Close()
		return nil, err
	}
	return LoneSet(lone), nil
}

func readContainer(input *inputfile.File, addArrays func(*Set) error) (*Set, error) {
	s := NewSet(input.Name)
	s.input = input
	err := spoolUnlessEmpty(input)
	if err == nil {
		err = addArrays(s)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func spoolUnlessEmpty(input *inputfile.File) error {
	return cmp.Or(refuseEmpty(input), input.Spool())
}

// warnOfOthers takes the files of a folder or an archive that are no .npy, and could hold data.
func (s *Set) warnOfOthers(others []string) {
	if len(others) > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s: only .npy files are compared, and not %s (%d such)", s.Path, Printable(others[0]), len(others)))
	}
}
