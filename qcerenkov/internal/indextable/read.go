// Package indextable reads the refractive index of one material from the files
// that people have: columns of text, refractiveindex.info's YAML, GDML, and
// Opticks' RINDEX.npy. What could be read in two ways is refused.
package indextable

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/files/text"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// Exported to users by package qcerenkov.
var (
	ErrUnit     = inputerr.Errorf("the unit is needed: " + unitList)
	ErrMaterial = inputerr.Errorf("the material is needed")
)

const (
	maxRows = 1 << 22
	// The format is told from this much of a text.
	sniffBytes = 1 << 20
)

// Options supply what a file may leave open.
type Options struct {
	Unit     Unit
	Material string
	// Band is the wavelengths that matter, in nm. A faulty row far from them is passed over.
	Band [2]float64
}

// Sample is the refractive index at a wavelength in nm.
type Sample struct{ Wavelength, Index float64 }

// Table is what was read.
type Table struct {
	Samples []Sample // by rising wavelength
	// Summary is one line that says where in the file they came from.
	Summary string
}

// extract is the rows that the reader of a format has found, in the file's order.
type extract struct {
	rows []row
	// origin says which part of the file they are, and in which unit.
	origin string
	// hint follows the error for a row whose numbers are wrong.
	hint string
}

// Read tells the format from the content, so the file's name does not matter.
func Read(r io.Reader, opts Options) (Table, error) {
	found, err := extractRows(r, opts)
	if err != nil {
		return Table{}, inputerr.Errorf("%w", err)
	}
	samples, passedOver, err := found.sift(opts.Band)
	if err != nil {
		return Table{}, inputerr.Errorf("%w", err)
	}
	summary := fmt.Sprintf("%s; it covers %.6g to %.6g nm", found.origin, samples[0].Wavelength, samples[len(samples)-1].Wavelength)
	if len(passedOver) > 0 {
		summary += fmt.Sprintf("; %d faulty row(s) outside %.6g to %.6g nm were passed over, such as %v", len(passedOver), opts.Band[0], opts.Band[1], passedOver[0].located())
	}
	return Table{samples, summary}, nil
}

func extractRows(r io.Reader, opts Options) (extract, error) {
	raw := bufio.NewReader(r)
	magic, err := raw.Peek(inputfile.HeadBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return extract{}, err
	}
	if err := inputfile.RefuseContainer(magic); err != nil {
		return extract{}, err
	}
	if bytes.HasPrefix(magic, []byte(npy.Magic)) {
		return readArray(raw, opts)
	}

	// An accent may be one character or two, and a name must not differ by that.
	decoded := norm.NFC.Reader(text.Decode(raw))
	opts.Material = norm.NFC.String(opts.Material)
	head, err := io.ReadAll(io.LimitReader(decoded, sniffBytes))
	if err != nil {
		return extract{}, err
	}
	whole := io.MultiReader(bytes.NewReader(head), decoded)
	switch {
	case gdmlSign().Match(head):
		return readGDML(whole, opts)
	case yamlData().Match(head):
		return readYAML(whole, opts)
	case ratdbSign().Match(head):
		return extract{}, errors.New("it is a RATDB table, which is not read: give RINDEX_value1 and RINDEX_value2 as two columns of text, under a header such as \"wavelength (nm),n\"")
	}
	return readColumns(whole, opts)
}

var ratdbSign = pattern(`(?i)RINDEX_value1"?\s*:\s*\[`)

// pattern compiles an expression when it is first used, and not in every program's start.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// refuseMaterial is for a file that holds one material, with no name.
func (o Options) refuseMaterial() error {
	if o.Material != "" {
		return fmt.Errorf("material: %.40q was given, but the table names no materials", o.Material)
	}
	return nil
}

// checkUnit refuses a given unit that is not the one that source states.
func (o Options) checkUnit(stated Unit, source string) error {
	if o.Unit != "" && o.Unit != stated {
		return fmt.Errorf("unit: %s was given, but %s says %s", o.Unit, source, stated)
	}
	return nil
}
