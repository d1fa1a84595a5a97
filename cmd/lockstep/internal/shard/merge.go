package shard

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// Set is all the parts of one run, in order.
type Set struct {
	// Header and Meta are those of the whole run, less the checksum.
	Header   npy.Header
	Meta     npy.Meta
	Warnings []string
	parts    []part
}

// Gather takes one path or more, and refuses a missing, doubled or foreign part. It reads no data yet.
func Gather(paths []string) (*Set, error) {
	var parts []part
	var first, earliest *described // as named, and by shard
	for _, path := range paths {
		p, err := readPart(path)
		if err != nil {
			return nil, err
		}
		first = cmp.Or(first, p)
		if err := p.belongsWith(first); err != nil {
			return nil, inputerr.Errorf("%s is foreign: it is not of the same run as %s: %w", path, first.path, err)
		}
		if p.shard.Index == 0 {
			earliest = p
		}
		parts = append(parts, p.part)
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(a.shard.Index, b.shard.Index) })
	if err := checkComplete(parts); err != nil {
		return nil, err
	}
	return newSet(parts, earliest.meta), nil
}

// checkComplete takes parts in order.
func checkComplete(parts []part) error {
	for i := 1; i < len(parts); i++ {
		if parts[i].shard == parts[i-1].shard {
			return inputerr.Errorf("shard %v is doubled: %s and %s", parts[i].shard, parts[i-1].path, parts[i].path)
		}
	}
	found, of := uint64(len(parts)), parts[0].shard.Of
	if found == of {
		return nil
	}
	missing := uint64(0)
	for missing < found && parts[missing].shard.Index == missing {
		missing++
	}
	return inputerr.Errorf("shard %v is missing: only %d of the %d parts were found, each with its _meta.txt", Shard{missing, of}, found, of)
}

// newSet takes the meta file of the first part.
func newSet(parts []part, meta npy.Meta) *Set {
	s := &Set{Header: npy.Header{Type: parts[0].Type, Shape: slices.Clone(parts[0].Shape)}, parts: parts}
	s.Header.Shape[0] = 0
	var devices []string
	var exhausted uint64
	for _, p := range parts {
		s.Header.Shape[0] += p.Shape[0]
		devices = append(devices, p.device)
		exhausted += p.exhausted
	}
	slices.Sort(devices)
	merged := map[string]string{
		"shard":     Whole.String(),
		"device":    strings.Join(slices.Compact(devices), "; "),
		"exhausted": fmt.Sprint(exhausted),
	}
	for _, e := range meta {
		if e.Key != "crc32c" {
			s.Meta = append(s.Meta, npy.Entry{Key: e.Key, Value: cmp.Or(merged[e.Key], e.Value)})
		}
	}
	if meta.Get("rindex_crc32c") == checksumOfNothing {
		s.Warnings = append(s.Warnings, "the parts have no checksum of their table, which an older lockstep read from a pipe: they cannot be shown to be of one material")
	}
	return s
}

const checksumOfNothing = "00000000"

// Data yields the whole run's data, and an error for a part whose checksum is wrong.
func (s *Set) Data() iter.Seq2[[]byte, error] {
	const blockBytes = 1 << 20
	return func(yield func([]byte, error) bool) {
		block := make([]byte, blockBytes)
		for _, p := range s.parts {
			more, err := p.copyTo(block, yield)
			if err != nil {
				yield(nil, err)
			}
			if !more {
				return
			}
		}
	}
}
