package shard

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// Format is the version of the meta files that are written.
const Format = "1"

// part is what is kept of each file. A run may have a million.
type part struct {
	npy.Header
	path      string
	shard     Shard
	checksum  string
	device    string
	exhausted uint64 // only runs of cerenkov and event have it
}

// described is a part with the whole of its meta file.
type described struct {
	part
	meta   npy.Meta
	values map[string]string
}

// openPart takes only a file on disk: a pipe has no meta file beside it.
func openPart(path string) (*inputfile.File, *npy.Reader, error) {
	if path == inputfile.Stdin || inputfile.CheckRegular(path) != nil {
		return nil, nil, inputerr.Errorf("%s: a part must be a regular file, with its _meta.txt beside it", inputfile.Name(path))
	}
	file, err := inputfile.Open(path)
	if err != nil {
		return nil, nil, err
	}
	r, err := npy.NewReader(path, file)
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, r, nil
}

func readPart(path string) (*described, error) {
	file, r, err := openPart(path)
	if err != nil {
		return nil, err
	}
	file.Close()
	meta, err := npy.ReadMeta(path)
	if err != nil {
		return nil, err
	}
	values := meta.Map()
	switch format := values["lockstep_format"]; {
	case meta == nil:
		return nil, inputerr.Errorf("%s: %s is missing, so it cannot be placed or checked", path, npy.FindMeta(path))
	case format == "" || values["crc32c"] == "" || len(r.Shape) == 0:
		return nil, inputerr.Errorf("%s is foreign: %s was not written by lockstep, or is cut short", path, npy.FindMeta(path))
	case format != Format:
		return nil, inputerr.Errorf("%s: lockstep_format: %.20s needs a newer lockstep", npy.FindMeta(path), format)
	}
	p := part{Header: r.Header, path: path, checksum: values["crc32c"], device: values["device"]}
	p.exhausted, _ = strconv.ParseUint(values["exhausted"], 10, 64)
	if err := p.shard.Set(values["shard"]); err != nil {
		return nil, fmt.Errorf("%s: shard: %w", npy.FindMeta(path), err)
	}
	return &described{p, meta, values}, nil
}

// mayDiffer reports whether the parts of one run may disagree on a key. Input
// files are known by their checksums, since machines mount them in different places.
func mayDiffer(key string) bool {
	return slices.Contains([]string{"version", "device", "shard", "crc32c", "exhausted"}, key) || strings.HasSuffix(key, "_file")
}

func (p *described) belongsWith(other *described) error {
	for _, meta := range []npy.Meta{p.meta, other.meta} {
		for _, e := range meta {
			own, others := p.values[e.Key], other.values[e.Key]
			if own != others && !mayDiffer(e.Key) {
				return fmt.Errorf("its %.60s is %.60q, not %.60q", e.Key, own, others)
			}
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

// copyTo yields the part's data through block, and then checks it against its checksum.
func (p part) copyTo(block []byte, yield func([]byte, error) bool) (more bool, err error) {
	file, r, err := openPart(p.path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	sum := inputfile.NewChecksum()
	for data, err := range r.Blocks(block) {
		if err != nil {
			return false, err
		}
		sum.Write(data)
		if !yield(data, nil) {
			return false, nil
		}
	}
	found := inputfile.FormatChecksum(sum)
	if !strings.EqualFold(found, p.checksum) {
		return false, inputerr.Errorf("%s is damaged: its CRC-32C is %s, but %s says %.20s: make shard %v again", p.path, found, npy.FindMeta(p.path), p.checksum, p.shard)
	}
	return true, nil
}
