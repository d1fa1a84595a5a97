package event

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/photons/trace"
	"github.com/lockstep/lockstep/philox"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
)

// field is some words of a record.
type field struct {
	name         string
	first, words int
	spell        func(word uint32) string
}

func float(word uint32) string    { return fmt.Sprint(math.Float32frombits(word)) }
func signed(word uint32) string   { return fmt.Sprint(int32(word)) }
func unsigned(word uint32) string { return fmt.Sprint(word) }
func shape(word uint32) string    { return storch.Shape(word).String() }

// The names are those of the errors and of the manual.
var (
	headFields = []field{{"gentype", 0, 1, unsigned}, {"trackid", 1, 1, unsigned}, {"matline", 2, 1, unsigned}, {"numphoton", 3, 1, unsigned}}
	stepFields = []field{
		{"pos", 4, 3, float}, {"time", 7, 1, float}, {"delta", 8, 3, float}, {"step length", 11, 1, float},
		{"particle code", 12, 1, signed}, {"charge", 13, 1, float}, {"weight", 14, 1, float},
	}
	ownFields = [numSources][]field{
		Torch: {
			{"type", 23, 1, shape}, {"pos", 4, 3, float}, {"time", 7, 1, float}, {"mom", 8, 3, float}, {"wavelength", 15, 1, float},
			{"zenith", 16, 2, float}, {"azimuth", 18, 2, float}, {"radius", 20, 1, float}, {"distance", 21, 1, float},
		},
		Cerenkov: {
			{"speed before", 15, 1, float}, {"speed after", 23, 1, float}, {"1/beta", 16, 1, float}, {"wavelength", 17, 2, float},
			{"maxCos", 19, 1, float}, {"maxSin2", 20, 1, float}, {"mean photons", 21, 2, float},
		},
		Scintillation: {{"speed", 15, 1, float}, {"decay time", 20, 1, float}},
	}
	photonFields = []field{
		{"pos", 0, 3, float}, {"time", 3, 1, float}, {"mom", 4, 3, float}, {"instance", 7, 1, unsigned},
		{"pol", 8, 3, float}, {"wavelength", 11, 1, float},
		{"flag", 12, 1, unsigned}, {"identity", 13, 1, unsigned}, {"index", 14, 1, unsigned}, {"flagmask", 15, 1, unsigned},
	}
)

// String tells the story in full, with each value in decimal and in hex. Its wording may change.
func (s *Story) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "Photon %d, as %v makes it\n", s.ID, s.Program)
	s.tellOfGenstep(w)
	if s.Source == Carrier || s.Source == Input {
		fmt.Fprintf(w, "\nIt draws no random numbers. It is a copy of this %v photon:\n", s.Source)
		writeFields(w, photonFields, memview.View[[16]uint32](&s.Given)[:])
	} else {
		s.tellOfDraws(w)
	}
	fmt.Fprintln(w, "\nResult")
	writeFields(w, photonFields, memview.View[[16]uint32](&s.Photon)[:])
	_ = w.Flush() // a Builder does not fail
	return text.String()
}

func (s *Story) tellOfGenstep(w *tabwriter.Writer) {
	at, words := s.Place, memview.View[[24]uint32](&s.Genstep)[:]
	fmt.Fprintf(w, "\nGenstep %d (%v) makes ids %d to %d. This is its photon %d, counting from 0.\n", at.Genstep, s.Source, at.First, at.First+at.Count-1, s.ID-at.First)
	writeFields(w, headFields, words)
	if s.Source == Cerenkov || s.Source == Scintillation {
		writeFields(w, stepFields, words)
	}
	if s.Source < numSources {
		writeFields(w, ownFields[s.Source], words)
	}
}

func writeFields(w *tabwriter.Writer, fields []field, record []uint32) {
	for _, f := range fields {
		var values, bits []string
		for _, word := range record[f.first:][:f.words] {
			values = append(values, f.spell(word))
			bits = append(bits, fmt.Sprintf("%08x", word))
		}
		fmt.Fprintf(w, "  %s\t%s\t%s\n", f.name, strings.Join(values, ", "), strings.Join(bits, " "))
	}
}

func (s *Story) tellOfDraws(w *tabwriter.Writer) {
	opts := s.Options
	offset, _ := opts.StreamOffset() // Explain has checked it
	fmt.Fprintf(w, "\nStream: Philox with seed %d, subsequence %d and offset %d (%d + %d × event %d)\n", opts.Seed, s.ID, offset, opts.Offset, sphoton.EventSkip, opts.Event)
	if len(s.remarks) == 0 {
		fmt.Fprintln(w, "  This shape draws nothing from it.")
	}
	words, draws, tries := philox.New(opts.Seed, s.ID, offset), 0, map[trace.Quantity]int{}
	for _, r := range s.remarks {
		switch r.Verb {
		case trace.Drawn:
			draws++
			fmt.Fprintf(w, "  draw %d\tword %08x gives %v, for the %v\n", draws, words.Uint32(), r.Value, r.Of)
		case trace.Found:
			fmt.Fprintf(w, "  \t%v %v\n", r.Of, r.Value)
		default:
			tries[r.Of]++
			fmt.Fprintf(w, "  try %d\t%s\n", tries[r.Of], outcome(r))
		}
	}
	if s.Exhausted {
		fmt.Fprintf(w, "All %d tries at a wavelength were rejected. The program keeps the last, so this photon may not be physical.\n", tries[trace.Wavelength])
	}
}

// tests name the two sides of each kind of try.
var tests = map[trace.Quantity][2]string{
	trace.PointInDisc: {"its squared radius", "the disc's"},
	trace.Wavelength:  {"test × maxSin2", "sin²θ"},
	trace.Fraction:    {"test × the greater mean photons", "the mean photons there"},
}

func outcome(try trace.Remark) string {
	verdict, relation := "accepted", "≤"
	if try.Verb == trace.Rejected {
		verdict, relation = "rejected", ">"
	}
	sides := tests[try.Of]
	return fmt.Sprintf("%v %s: %s (%v) %s %s (%v)", try.Of, verdict, sides[0], try.Value, relation, sides[1], try.Bound)
}
