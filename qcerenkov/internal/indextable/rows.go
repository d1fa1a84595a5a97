package indextable

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/inputerr"
)

const (
	maxWavelength      = 1e18
	minIndex, maxIndex = 1e-6, 100
	// A row that is this many times beyond an end of the band is far from it.
	farFactor = 2
)

var errNoRows = errors.New("the table needs at least 2 rows of two numbers, and has none")

// row is a sample as a file has it, sound or not.
type row struct {
	Sample // the Wavelength is NaN if it could not be read
	place  place
	x      float64 // the wavelength or energy in the file's unit
	fault  error
}

// place is where a row is, such as line 4. The zero place is not worth naming.
type place struct {
	noun   string
	number int
}

func newRow(at place, x float64, unit Unit, index float64) row {
	return row{Sample: Sample{unit.nanometres(x), index}, place: at, x: x}
}

// unreadableRow is one of which not even the wavelength is known.
func unreadableRow(at place, fault error) row {
	return row{Sample: Sample{Wavelength: math.NaN()}, place: at, fault: fault}
}

// located is the row's fault, with its place.
func (r row) located() error {
	if r.place == (place{}) {
		return r.fault
	}
	return fmt.Errorf("%s %d: %w", r.place.noun, r.place.number, r.fault)
}

// Check refuses a sample that no material has.
func (s Sample) Check() error {
	if !s.hasWavelength() {
		return inputerr.Errorf("the wavelength %v nm is not a positive number", s.Wavelength)
	}
	if !(s.Index >= minIndex && s.Index <= maxIndex) {
		return inputerr.Errorf("the refractive index %v at %.6g nm is not above 0 and at most %d", s.Index, s.Wavelength, maxIndex)
	}
	return nil
}

func (s Sample) hasWavelength() bool { return s.Wavelength > 0 && s.Wavelength < maxWavelength }

func (s Sample) isIn(band [2]float64) bool { return band[0] <= s.Wavelength && s.Wavelength <= band[1] }

// sift returns the sound rows by rising wavelength. A faulty row is an error,
// unless it lies where it cannot matter to the band.
func (e extract) sift(band [2]float64) (samples []Sample, passedOver []row, err error) {
	e.markValues()
	direction := e.direction(band)
	e.markOrder(direction)
	if len(e.rows) == 0 {
		return nil, nil, errNoRows
	}
	harmless := e.harmlessRows(band, direction)
	for i, r := range e.rows {
		switch {
		case r.fault == nil:
			samples = append(samples, r.Sample)
		case harmless[i]:
			passedOver = append(passedOver, r)
		default:
			return nil, nil, r.located()
		}
	}
	samples = slices.Compact(samples)
	switch {
	case len(samples) < 2 && len(passedOver) > 0:
		return nil, nil, passedOver[0].located()
	case len(samples) < 2:
		return nil, nil, fmt.Errorf("the table needs at least 2 rows of two numbers, and has %d", len(samples))
	case samples[0].Wavelength > samples[1].Wavelength:
		slices.Reverse(samples)
	}
	return samples, passedOver, nil
}

func (e extract) mark(i int, fault error) {
	if e.rows[i].fault == nil {
		e.rows[i].fault = fault
	}
}

func (e extract) markValues() {
	for i, r := range e.rows {
		if err := r.Check(); err != nil {
			e.mark(i, fmt.Errorf("%w%s", err, e.hint))
		}
		if !r.hasWavelength() {
			e.rows[i].Wavelength = math.NaN()
		}
	}
}

// direction is 1 if the wavelengths rise and -1 if they fall, by most of the
// steps that touch the band. A tie goes to the first step of the table.
func (e extract) direction(band [2]float64) float64 {
	var votes, first float64
	for i := 1; i < len(e.rows); i++ {
		from, to := e.rows[i-1], e.rows[i]
		if !from.hasWavelength() || !to.hasWavelength() || from.Wavelength == to.Wavelength {
			continue
		}
		step := math.Copysign(1, to.Wavelength-from.Wavelength)
		if first == 0 {
			first = step
		}
		if from.isIn(band) || to.isIn(band) {
			votes += step
		}
	}
	return math.Copysign(1, votes+first/2)
}

// markOrder finds the rows that go backward, and those that contradict each
// other: of two indices for one wavelength, neither can be trusted.
func (e extract) markOrder(direction float64) {
	var atLast []int // the rows that have the furthest wavelength so far
	contradicted := false
	for i, r := range e.rows {
		if r.fault != nil {
			continue
		}
		if len(atLast) == 0 || direction*(r.Wavelength-e.rows[atLast[0]].Wavelength) > 0 {
			atLast = append(atLast[:0], i)
			contradicted = false
			continue
		}
		last := e.rows[atLast[0]]
		if r.Wavelength != last.Wavelength {
			e.mark(i, fmt.Errorf("%v is out of order: the rows must all rise or all fall", r.x))
			continue
		}
		atLast = append(atLast, i)
		contradicted = contradicted || r.Index != last.Index
		if contradicted {
			for _, twin := range atLast {
				e.mark(twin, fmt.Errorf("%v is given twice, with different indices%s", r.x, e.hint))
			}
			atLast = atLast[:1]
		}
	}
}

// harmlessRows tells which rows can be left out. They come before or after all
// the rows in the band, and are either far beyond that end of it or behind a
// sound row that already reaches the end.
func (e extract) harmlessRows(band [2]float64, direction float64) []bool {
	harmless := make([]bool, len(e.rows))
	inBand := func(r row) bool { return r.isIn(band) }
	first := slices.IndexFunc(e.rows, inBand)
	if first < 0 {
		return harmless
	}
	last := len(e.rows) - 1
	for !inBand(e.rows[last]) {
		last--
	}
	walkOutward := func(from, step int, beyond func(wavelength, factor float64) bool) {
		shielded := false
		for i := from; i >= 0 && i < len(e.rows); i += step {
			r := e.rows[i]
			harmless[i] = shielded || beyond(r.Wavelength, farFactor)
			shielded = shielded || r.fault == nil && beyond(r.Wavelength, 1)
		}
	}
	earlier := func(wavelength, factor float64) bool { return wavelength <= band[0]/factor }
	later := func(wavelength, factor float64) bool { return wavelength >= band[1]*factor }
	if direction < 0 {
		earlier, later = later, earlier
	}
	walkOutward(first, -1, earlier)
	walkOutward(last, 1, later)
	return harmless
}
