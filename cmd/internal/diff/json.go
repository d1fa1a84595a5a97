package diff

import (
	"encoding/json"
	"math"

	"github.com/lockstep/lockstep/internal/files/npy"
)

// The reports of diff --json, which docs/formats.md describes.

// headJSON starts every report.
type headJSON struct {
	Verdict  Verdict  `json:"verdict"`
	Reason   string   `json:"reason,omitempty"`
	A        string   `json:"a,omitempty"`
	B        string   `json:"b,omitempty"`
	Notes    []string `json:"notes"`
	Warnings []string `json:"warnings"`

	// These are for an array of a set.
	*arrayJSON
}

type arrayJSON struct {
	Name        string    `json:"name"`
	MissingFrom string    `json:"missing_from,omitempty"`
	TypeA       string    `json:"dtype_a"`
	TypeB       string    `json:"dtype_b"`
	ShapeA      npy.Shape `json:"shape_a"`
	ShapeB      npy.Shape `json:"shape_b"`
}

// MarshalJSON gives the report for a program.
func (o *Outcome) MarshalJSON() ([]byte, error) { return o.marshal(nil) }

// MarshalJSON gives an array's entry.
func (a arrayOutcome) MarshalJSON() ([]byte, error) {
	return a.marshal(&arrayJSON{a.name, a.missingFrom, a.types[0], a.types[1], listOf(a.shapes[0]), listOf(a.shapes[1])})
}

func (o *Outcome) marshal(array *arrayJSON) ([]byte, error) {
	head := headJSON{o.Verdict, o.doubt, o.paths[0], o.paths[1], listOf(o.Notes), listOf(o.Warnings), array}
	switch {
	case o.mismatch != nil && o.mismatch.ofTypes:
		return json.Marshal(mismatchJSON{headJSON: head, Types: o.mismatch.Error()})
	case o.mismatch != nil:
		return json.Marshal(mismatchJSON{headJSON: head, Shapes: o.mismatch.Error()})
	case o.values != nil:
		return json.Marshal(newValuesJSON(head, o.values))
	case o.distributions != nil:
		return json.Marshal(newStatJSON(head, o.distributions))
	case o.set != nil:
		return json.Marshal(newSetJSON(head, o.set))
	}
	return json.Marshal(head)
}

// listOf is never nil, which would be null.
func listOf[T any](items []T) []T { return append([]T{}, items...) }

// number is null if it is not finite, which JSON cannot spell.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	if !(math.Abs(float64(n)) <= math.MaxFloat64) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

type mismatchJSON struct {
	headJSON
	Shapes string `json:"shapes,omitempty"`
	Types  string `json:"types,omitempty"`
}

type valuesJSON struct {
	headJSON
	Photons     bool        `json:"photons"`
	Items       uint64      `json:"items"`
	Failed      uint64      `json:"failed"`
	First       *Difference `json:"first,omitempty"`
	Missing     *Missing    `json:"missing,omitempty"`
	NotCompared uint64      `json:"not_compared"`
	Fields      []fieldJSON `json:"fields"`
	Spread      []spreadBin `json:"ulp_spread,omitempty"`
	Unmeasured  uint64      `json:"ulp_unmeasured,omitempty"`
}

type fieldJSON struct {
	Name        string `json:"name"`
	Differ      uint64 `json:"differ"`
	Failed      uint64 `json:"failed"`
	WorstULP    uint64 `json:"worst_ulp"`
	WorstItem   uint64 `json:"worst_item"`
	WorstAbs    number `json:"worst_abs"`
	WorstRel    number `json:"worst_rel"`
	NaNs        uint64 `json:"nans"`
	SignedZeros uint64 `json:"signed_zeros"`
}

func newValuesJSON(head headJSON, r *Report) valuesJSON {
	v := valuesJSON{
		headJSON: head, Photons: r.Photons, Items: r.Items, Failed: r.Failed,
		First: r.First, Missing: r.Missing, NotCompared: r.Unused, Fields: []fieldJSON{},
	}
	for _, f := range r.Fields {
		v.Fields = append(v.Fields, fieldJSON{f.Name, f.Differ, f.Failed, f.WorstULP, f.WorstItem, number(f.WorstAbs), number(f.WorstRel), f.NaNs, f.SignedZeros})
	}
	if r.Spread != nil {
		v.Spread, v.Unmeasured = r.Spread.bins(), r.Spread.Unmeasured
	}
	return v
}

type statJSON struct {
	headJSON
	Level     float64    `json:"level"`
	Items     [2]uint64  `json:"items"`
	Count     *countJSON `json:"count,omitempty"`
	Fields    []testJSON `json:"fields"`
	NotTested []string   `json:"not_tested"`
}

type countJSON struct {
	Differs bool   `json:"differs"`
	P       number `json:"p"`
}

type testJSON struct {
	Name       string    `json:"name"`
	Differs    bool      `json:"differs"`
	KS         number    `json:"ks"`
	KSP        number    `json:"ks_p"`
	ChiSquare  number    `json:"chi_square"`
	Freedom    int       `json:"ndf"`
	ChiP       number    `json:"chi_square_p"`
	NotFinite  [2]uint64 `json:"not_finite"`
	NotFiniteP number    `json:"not_finite_p"`
}

func newStatJSON(head headJSON, r *StatReport) statJSON {
	s := statJSON{headJSON: head, Level: r.Level, Items: r.Items, Fields: []testJSON{}, NotTested: listOf(r.Untested)}
	if r.Count != nil {
		s.Count = &countJSON{r.Count.Differs, number(r.Count.P)}
	}
	for _, f := range r.Fields {
		s.Fields = append(s.Fields, testJSON{f.Name, f.Differs, number(f.KS), number(f.KSP), number(f.ChiSquare), f.Freedom, number(f.ChiP), f.NotFinite, number(f.NotFiniteP)})
	}
	return s
}

type setJSON struct {
	headJSON
	Items       int            `json:"items"`
	Failed      int            `json:"failed"`
	NotCompared int            `json:"not_compared"`
	First       *firstJSON     `json:"first,omitempty"`
	Arrays      []arrayOutcome `json:"arrays"`
}

type firstJSON struct {
	Array string `json:"array"`
	*Difference
}

func newSetJSON(head headJSON, r *setReport) setJSON {
	s := setJSON{head, len(r.arrays), r.count(Different) + r.count(Inconclusive), r.ignored, nil, listOf(r.arrays)}
	if first := r.first(); first != nil {
		s.First = &firstJSON{Array: first.name}
		if first.values != nil {
			s.First.Difference = first.values.First
		}
	}
	return s
}
