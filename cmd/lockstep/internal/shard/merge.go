package shard

import (
	"cmp"
	"fmt"
	"hash"
	"hash/crc32"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/npy"
)

// Format is the version of the meta files that are written.
const Format = "1"

// NewChecksum returns the CRC-32C that a meta file gives of an array's data.
func NewChecksum() hash.Hash32 { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) }

// FormatChecksum spells a checksum as a meta file does.
func FormatChecksum(h hash.Hash32) string { return fmt.Sprintf("%08x", h.Sum32()) }

// mayDiffer reports whether the parts of one run may disagree on a key. Input
// files are known by their checksums, since machines mount them in different places.
func mayDiffer(key string) bool {
	return slices.Contains([]string{"version", "device", "shard", "crc32c", "exhausted"}, key) || strings.HasSuffix(key, "_file")
}

type part struct {
	npy.Header
	path  string
	meta  npy.Meta
	shard Shard
}

// Set is all the parts of one run, in order.
type Set struct {
	// Header and Meta are those of the whole run, less the checksum.
	Header npy.Header
	Meta   npy.Meta
	parts  []part
}

// Gather refuses a missing, doubled or foreign part. It reads no data yet.
func Gather(paths []string) (*Set, error) {
	parts := make([]part, len(paths))
	for i, path := range paths {
		var err error
		if parts[i], err = readPart(path); err != nil {
			return nil, err
		}
		if err := parts[i].belongsWith(parts[0]); err != nil {
			return nil, inputerr.Errorf("%s is foreign: it is not of the same run as %s: %w", path, paths[0], err)
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(a.shard.Index, b.shard.Index) })
	for i := 1; i < len(parts); i++ {
		if parts[i].shard == parts[i-1].shard {
			return nil, inputerr.Errorf("shard %v is doubled: %s and %s", parts[i].shard, parts[i-1].path, parts[i].path)
		}
	}
	if of := parts[0].shard.Of; uint64(len(parts)) < of {
		first := uint64(0)
		for first < uint64(len(parts)) && parts[first].shard.Index == first {
			first++
		}
		return nil, inputerr.Errorf("shard %v is missing: only %d of the %d parts were named", Shard{first, of}, len(parts), of)
	}
	return newSet(parts), nil
}

func readPart(path string) (p part, err error) {
	r, err := npy.Open(path)
	if err != nil {
		return p, err
	}
	defer r.Close()
	p = part{Header: r.Header, path: path}
	switch p.meta, err = npy.ReadMeta(path); {
	case err != nil:
		return p, err
	case p.meta == nil:
		return p, inputerr.Errorf("%s: %s is missing, so it cannot be placed or checked", path, npy.MetaPath(path))
	case p.meta.Get("lockstep_format") == "" || p.meta.Get("crc32c") == "" || len(p.Shape) == 0:
		return p, inputerr.Errorf("%s is foreign: %s was not written by lockstep, or is cut short", path, npy.MetaPath(path))
	case p.meta.Get("lockstep_format") != Format:
		return p, inputerr.Errorf("%s: lockstep_format: %.20s needs a newer lockstep", npy.MetaPath(path), p.meta.Get("lockstep_format"))
	}
	if err := p.shard.Set(p.meta.Get("shard")); err != nil {
		return p, fmt.Errorf("%s: shard: %w", npy.MetaPath(path), err)
	}
	return p, nil
}

func (p part) belongsWith(other part) error {
	for _, e := range slices.Concat(p.meta, other.meta) {
		if own, others := p.meta.Get(e.Key), other.meta.Get(e.Key); own != others && !mayDiffer(e.Key) {
			return fmt.Errorf("its %s is %.60q, not %.60q", e.Key, own, others)
		}
	}
	switch {
	case p.shard.Of != other.shard.Of:
		return fmt.Errorf("it is one of %d shards, not %d", p.shard.Of, other.shard.Of)
	case p.Type != other.Type || !slices.Equal(p.Shape[1:], other.Shape[1:]):
		return fmt.Errorf("it holds %v of %s, not %v of %s", p.Shape, p.Type, other.Shape, other.Type)
	}
	return nil
}

func newSet(parts []part) *Set {
	s := &Set{Header: npy.Header{Type: parts[0].Type, Shape: slices.Clone(parts[0].Shape)}, parts: parts}
	var devices []string
	var exhausted uint64
	s.Header.Shape[0] = 0
	for _, p := range parts {
		n, _ := strconv.ParseUint(p.meta.Get("exhausted"), 10, 64) // only Cerenkov runs have it
		devices, exhausted = append(devices, p.meta.Get("device")), exhausted+n
		s.Header.Shape[0] += p.Shape[0]
	}
	slices.Sort(devices)
	merged := map[string]string{"shard": Whole.String(), "device": strings.Join(slices.Compact(devices), "; "), "exhausted": fmt.Sprint(exhausted)}
	for _, e := range parts[0].meta {
		if e.Key != "crc32c" {
			s.Meta = s.Meta.With(e.Key, cmp.Or(merged[e.Key], e.Value))
		}
	}
	return s
}

// Data yields the whole run's data, and an error for a part whose checksum is wrong.
func (s *Set) Data() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		block := make([]byte, 1<<20)
		for _, p := range s.parts {
			if more, err := p.copyTo(block, yield); err != nil {
				yield(nil, err)
				return
			} else if !more {
				return
			}
		}
	}
}

func (p part) copyTo(block []byte, yield func([]byte, error) bool) (more bool, err error) {
	r, err := npy.Open(p.path)
	if err != nil {
		return false, err
	}
	defer r.Close()
	sum := NewChecksum()
	for data, err := range r.Blocks(block) {
		if err != nil {
			return false, err
		}
		if sum.Write(data); !yield(data, nil) {
			return false, nil
		}
	}
	if got, want := FormatChecksum(sum), p.meta.Get("crc32c"); !strings.EqualFold(got, want) {
		return false, inputerr.Errorf("%s is damaged: its CRC-32C is %s, but %s says %.20s: make shard %v again", p.path, got, npy.MetaPath(p.path), want, p.shard)
	}
	return true, nil
}
