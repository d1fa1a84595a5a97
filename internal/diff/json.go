package diff

import (
	"encoding/json"
	"math"
)

// The reports of diff --json, which docs/formats.md describes.

type diffJSON struct {
	Verdict  Verdict  `json:"verdict"`
	A        string   `json:"a"`
	B        string   `json:"b"`
	Notes    []string `json:"notes"`
	Warnings []string `json:"warnings"`
}

// MarshalJSON gives the report for a program.
func (o *Outcome) MarshalJSON() ([]byte, error) {
	head := diffJSON{o.Verdict, o.paths[0], o.paths[1], append([]string{}, o.Notes...), append([]string{}, o.Warnings...)}
	switch {
	case o.shapes != nil:
		return json.Marshal(shapesJSON{head, o.shapes.Error()})
	case o.values != nil:
		return json.Marshal(newValuesJSON(head, o.values))
	}
	return json.Marshal(newStatJSON(head, o.distributions))
}

type shapesJSON struct {
	diffJSON
	Shapes string `json:"shapes"`
}

// number is null if it is not finite, which JSON cannot spell.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	if !(math.Abs(float64(n)) <= math.MaxFloat64) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

type valuesJSON struct {
	diffJSON
	Photons     bool        `json:"photons"`
	Items       uint64      `json:"items"`
	Failed      uint64      `json:"failed"`
	First       *Difference `json:"first,omitempty"`
	Missing     *Missing    `json:"missing,omitempty"`
	NotCompared uint64      `json:"not_compared"`
	Fields      []fieldJSON `json:"fields"`
}

type fieldJSON struct {
	Name        string `json:"name"`
	Differ      uint64 `json:"differ"`
	Failed      uint64 `json:"failed"`
	WorstULP    uint64 `json:"worst_ulp"`
	WorstItem   uint64 `json:"worst_item"`
	WorstAbs    number `json:"worst_abs"`
	NaNs        uint64 `json:"nans"`
	SignedZeros uint64 `json:"signed_zeros"`
}

func newValuesJSON(head diffJSON, r *Report) valuesJSON {
	fields := []fieldJSON{}
	for _, f := range r.Fields {
		fields = append(fields, fieldJSON{f.Name, f.Differ, f.Failed, f.WorstULP, f.WorstItem, number(f.WorstAbs), f.NaNs, f.SignedZeros})
	}
	return valuesJSON{head, r.Photons, r.Items, r.Failed, r.First, r.Missing, r.Unused, fields}
}

type statJSON struct {
	diffJSON
	Level  float64    `json:"level"`
	Items  [2]uint64  `json:"items"`
	Fields []testJSON `json:"fields"`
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

func newStatJSON(head diffJSON, r *StatReport) statJSON {
	fields := []testJSON{}
	for _, f := range r.Fields {
		fields = append(fields, testJSON{f.Name, f.Differs, number(f.KS), number(f.KSP), number(f.ChiSquare), f.Freedom, number(f.ChiP), f.NotFinite, number(f.NotFiniteP)})
	}
	return statJSON{head, Alpha, r.Items, fields}
}
