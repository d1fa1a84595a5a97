package main

import (
	"encoding/json"
	"math"

	"github.com/lockstep/lockstep/internal/dataset"
	"github.com/lockstep/lockstep/internal/diff"
)

// The reports of diff --json, which docs/formats.md describes.

type diffJSON struct {
	Verdict  string   `json:"verdict"`
	A        string   `json:"a"`
	B        string   `json:"b"`
	Notes    []string `json:"notes"`
	Warnings []string `json:"warnings"`
}

func newDiffJSON(verdict string, files []*dataset.File, notes, warnings []string) diffJSON {
	return diffJSON{verdict, files[0].Path, files[1].Path, append([]string{}, notes...), append([]string{}, warnings...)}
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
	Photons     bool             `json:"photons"`
	Items       uint64           `json:"items"`
	Failed      uint64           `json:"failed"`
	First       *diff.Difference `json:"first,omitempty"`
	Missing     *diff.Missing    `json:"missing,omitempty"`
	NotCompared uint64           `json:"not_compared"`
	Fields      []fieldJSON      `json:"fields"`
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

func newValuesJSON(verdict string, files []*dataset.File, r *diff.Report) valuesJSON {
	fields := []fieldJSON{}
	for _, f := range r.Fields {
		fields = append(fields, fieldJSON{f.Name, f.Differ, f.Failed, f.WorstULP, f.WorstItem, number(f.WorstAbs), f.NaNs, f.SignedZeros})
	}
	return valuesJSON{newDiffJSON(verdict, files, r.Notes, r.Warnings), r.Photons, r.Items, r.Failed, r.First, r.Missing, r.Unused, fields}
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

func newStatJSON(verdict string, files []*dataset.File, r *diff.StatReport) statJSON {
	fields := []testJSON{}
	for _, f := range r.Fields {
		fields = append(fields, testJSON{f.Name, f.Differs, number(f.KS), number(f.KSP), number(f.ChiSquare), f.Freedom, number(f.ChiP), f.NotFinite, number(f.NotFiniteP)})
	}
	return statJSON{newDiffJSON(verdict, files, r.Notes, r.Warnings), diff.Alpha, r.Items, fields}
}
