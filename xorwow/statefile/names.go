// Package statefile reads and writes XORWOW states as Opticks names and lays
// them out: bare runs of 44-byte records, in chunks or in one older file.
package statefile

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/internal/files/count"
	"github.com/lockstep/lockstep/internal/inputerr"
)

const (
	recordBytes = 44
	million     = 1_000_000
	maxChunks   = 1 << 20
	maxStates   = math.MaxInt64 / recordBytes // in one file
)

// DefaultPlan is Opticks' own: 200 million states in 24 files, 8.8 GB.
const DefaultPlan = "10x1M,9x10M,5x20M"

// DefaultDir is where Opticks looks: $RNGDir, or else under the home folder.
func DefaultDir() (string, error) {
	if dir := os.Getenv("RNGDir"); dir != "" {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".opticks", "rngcache", "RNG"), err
}

// Chunk is the content of one file: Count states from subsequence First.
type Chunk struct {
	Index        int // -1 for a monolithic file
	First, Count uint64
	Seed, Offset uint64
}

// Name is the name that Opticks gives the file.
func (c Chunk) Name() string {
	switch {
	case c.Index >= 0:
		return fmt.Sprintf("SCurandChunk_%04d_%04dM_%04dM_%d_%d.bin", c.Index, c.First/million, c.Count/million, c.Seed, c.Offset)
	case c.Count%million == 0:
		return fmt.Sprintf("QCurandStateMonolithic_%dM_%d_%d.bin", c.Count/million, c.Seed, c.Offset)
	}
	return fmt.Sprintf("QCurandStateMonolithic_%d_%d_%d.bin", c.Count, c.Seed, c.Offset)
}

// Size is the size of the file in bytes, or MaxUint64 if that overflows.
func (c Chunk) Size() uint64 {
	if c.Count > math.MaxUint64/recordBytes {
		return math.MaxUint64
	}
	return c.Count * recordBytes
}

var nameForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:SCurandChunk_(\d{1,9})_(\d+M)|QCurandStateMonolithic|QCurandState|cuRANDWrapper)_(\d+M?)_(\d+)_(\d+)\.bin$`)
})

// ParseName reads the name of a chunk, or any of the names of a monolithic file.
func ParseName(path string) (Chunk, error) {
	match := nameForm().FindStringSubmatch(filepath.Base(path))
	if match == nil {
		return Chunk{}, inputerr.Errorf("%s: not the name of a state file, such as SCurandChunk_0000_0000M_0001M_0_0.bin", path)
	}
	var c Chunk
	c.Index, _ = strconv.Atoi(cmp.Or(match[1], "-1"))
	for i, field := range []*uint64{&c.First, &c.Count, &c.Seed, &c.Offset} {
		value, err := count.Parse(cmp.Or(match[2+i], "0"))
		if err != nil {
			return Chunk{}, fmt.Errorf("%s: %w", path, err)
		}
		*field = value
	}
	return c, nil
}

// Plan lists the chunks for sizes such as "10x1M,9x10M": ten of a million
// states, then nine of ten million.
func Plan(sizes string, seed, offset uint64) ([]Chunk, error) {
	var plan []Chunk
	var first uint64
	for group := range strings.SplitSeq(strings.ToLower(sizes), ",") {
		repeatText, sizeText, repeated := strings.Cut(group, "x")
		if !repeated {
			repeatText, sizeText = "1", group
		}
		repeat, repeatErr := count.Parse(repeatText)
		size, sizeErr := count.Parse(sizeText)
		switch err := cmp.Or(repeatErr, sizeErr); {
		case err != nil:
			return nil, fmt.Errorf("chunks: in %q: %w", group, err)
		case size == 0 || size%million != 0 || size > maxStates:
			return nil, inputerr.Errorf("chunks: in %q: a chunk holds a whole number of millions, such as 10M", group)
		case repeat == 0 || repeat > uint64(maxChunks-len(plan)):
			return nil, inputerr.Errorf("chunks: in %q: a group has at least 1 chunk, and a plan at most %d", group, maxChunks)
		case repeat > (math.MaxUint64-first)/size:
			return nil, inputerr.Errorf("chunks: in %q: the plan has more than 2^64 states", group)
		}
		for range repeat {
			plan = append(plan, Chunk{len(plan), first, size, seed, offset})
			first += size
		}
	}
	return plan, nil
}

// File is a state file that List has found.
type File struct {
	Path string
	Chunk
}

// List finds the state files of one seed and offset: the monolithic ones, and
// then the chunks by index. A folder that does not exist has none.
func List(dir string, seed, offset uint64) ([]File, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	var files []File
	for _, entry := range entries {
		if c, err := ParseName(entry.Name()); err == nil && c.Seed == seed && c.Offset == offset {
			files = append(files, File{filepath.Join(dir, entry.Name()), c})
		}
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Or(cmp.Compare(a.Index, b.Index), cmp.Compare(a.Count, b.Count)) })
	return files, nil
}

// CheckPlan refuses a plan that disagrees with chunks already in dir: the
// mixture could not be loaded. Chunks past the plan's end do no harm.
func CheckPlan(dir string, plan []Chunk) error {
	if len(plan) == 0 {
		return nil
	}
	files, err := List(dir, plan[0].Seed, plan[0].Offset)
	for _, f := range files {
		if f.Index >= 0 && f.Index < len(plan) && f.Chunk != plan[f.Index] {
			return inputerr.Errorf("chunks: %s belongs to another plan, where this one has %s: use another folder, or the sizes that made it", f.Path, plan[f.Index].Name())
		}
	}
	return err
}
