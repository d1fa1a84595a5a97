package sphoton

import (
	"io"
	"iter"
	"strconv"

	"github.com/lockstep/lockstep/internal/files/text"
	"github.com/lockstep/lockstep/internal/inputerr"
)

var textColumns = [...]string{"pos x", "pos y", "pos z", "time", "mom x", "mom y", "mom z", "pol x", "pol y", "pol z", "wavelength"}

func (p *Photon) textValues() [len(textColumns)]*float32 {
	return [...]*float32{&p.Pos[0], &p.Pos[1], &p.Pos[2], &p.Time, &p.Mom[0], &p.Mom[1], &p.Mom[2], &p.Pol[0], &p.Pol[1], &p.Pol[2], &p.Wavelength}
}

// AppendText appends the photons in Simphony's text form: a line each of pos,
// time, mom, pol and wavelength, in the fewest digits that give each float32
// back. The integer fields are not written.
func AppendText(dst []byte, photons []Photon) []byte {
	for i := range photons {
		for _, value := range photons[i].textValues() {
			dst = strconv.AppendFloat(dst, float64(*value), 'g', -1, 32)
			dst = append(dst, ' ')
		}
		dst[len(dst)-1] = '\n'
	}
	return dst
}

// ReadText yields the photons of Simphony's text form, with zero integer
// fields. Blanks, commas or semicolons split a line, # starts a comment, and
// lines that are mostly words, above the first photon, are a title or a header.
// An error ends the loop.
func ReadText(r io.Reader) iter.Seq2[Photon, error] {
	return func(yield func(Photon, error) bool) {
		lines := text.NewLines(r)
		started, titled := false, false
		var fields []string
		for lines.Scan() {
			if p, isPlain := readPlainLine(lines.Bytes()); isPlain {
				started = true
				if !yield(p, nil) {
					return
				}
				continue
			}
			line, _ := text.CutComment(lines.Text())
			fields = appendFields(fields[:0], line)
			if len(fields) == 0 {
				continue
			}
			p, numbers, err := parseLine(fields)
			if err != nil && !started && 2*numbers <= len(fields) {
				titled = true
				if err = checkHeader(fields); err == nil {
					continue
				}
			}
			if err != nil {
				yield(Photon{}, inputerr.Errorf("line %d: %w", lines.Number, err))
				return
			}
			started = true
			if !yield(p, nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(Photon{}, err)
		} else if titled && !started {
			yield(Photon{}, inputerr.Errorf("no line holds the 11 numbers of a photon"))
		}
	}
}

// readPlainLine is the quick way for a line of nothing but a photon's plain numbers.
func readPlainLine(line []byte) (p Photon, isPlain bool) {
	for _, value := range p.textValues() {
		line = skipSeparators(line)
		var length int
		*value, length = readDecimal(line)
		line = line[length:]
		if length == 0 || len(line) > 0 && !isSeparator(line[0]) {
			return Photon{}, false
		}
	}
	return p, len(skipSeparators(line)) == 0
}

func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ';' || c == '"' }

func skipSeparators(line []byte) []byte {
	for len(line) > 0 && isSeparator(line[0]) {
		line = line[1:]
	}
	return line
}

// appendFields splits by bytes, since strings.FieldsFunc costs as much as parsing the numbers.
func appendFields(fields []string, line string) []string {
	start := 0
	for i := range len(line) + 1 {
		if i == len(line) || isSeparator(line[i]) {
			if i > start {
				fields = append(fields, line[start:i])
			}
			start = i + 1
		}
	}
	return fields
}

// parseLine also counts the fields that are numbers.
func parseLine(fields []string) (p Photon, numbers int, err error) {
	values := p.textValues()
	for i, field := range fields {
		value, parseErr := strconv.ParseFloat(field, 32)
		if parseErr == nil {
			numbers++
		}
		if i < len(values) && err == nil {
			*values[i] = float32(value)
			if parseErr != nil {
				err = inputerr.Errorf("%s: %.40q is not a float32", textColumns[i], field)
			}
		}
	}
	if len(fields) != len(values) {
		err = inputerr.Errorf("%d values, but a photon has 11: pos, time, mom, pol and wavelength, with decimal points", len(fields))
	}
	return p, numbers, err
}
