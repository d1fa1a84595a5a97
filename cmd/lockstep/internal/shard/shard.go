// Package shard cuts a run into parts, and joins their files again.
package shard

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/lockstep/lockstep/internal/files/count"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// Shard is part Index, from 0, of Of parts. It is a flag value.
type Shard struct{ Index, Of uint64 }

// Whole is a run that is not cut.
var Whole = Shard{0, 1}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Of) }

// Type names the value in a command's help.
func (Shard) Type() string { return "I/N" }

// Set reads "I/N".
func (s *Shard) Set(text string) error {
	indexText, ofText, _ := strings.Cut(text, "/")
	index, indexErr := count.Parse(indexText)
	of, ofErr := count.Parse(ofText)
	if indexErr != nil || ofErr != nil || index >= of {
		return inputerr.Errorf("%.50q is not I/N with I from 0 to N-1", text)
	}
	*s = Shard{index, of}
	return nil
}

// Window is the shard's share of total items. Shares differ by at most one.
func (s Shard) Window(total uint64) (first, n uint64) {
	edge := func(i uint64) uint64 {
		high, low := bits.Mul64(total, i)
		quotient, _ := bits.Div64(high, low, s.Of)
		return quotient
	}
	return edge(s.Index), edge(s.Index+1) - edge(s.Index)
}
