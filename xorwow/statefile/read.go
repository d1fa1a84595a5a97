package statefile

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/hostmem"
	"github.com/lockstep/lockstep/xorwow"
)

// Read returns all the states of one file of either kind, whatever its name.
func Read(path string) ([]xorwow.State, error) {
	if err := inputfile.CheckRegular(path); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Size()%recordBytes != 0 {
		return nil, inputerr.Errorf("%s: its %d bytes are not whole records of %d", path, info.Size(), recordBytes)
	}
	f := File{Path: path, Chunk: Chunk{Count: uint64(info.Size() / recordBytes)}}
	if named, err := ParseName(path); err == nil {
		f.Chunk = named
	}
	return readFiles([]File{f}, f.Count)
}

// Load returns the first n states of a seed and offset from the chunks in dir,
// or from a monolithic file if the chunks are too few. An n of 0 means all the
// chunks or, with none, the largest monolithic file.
func Load(dir string, seed, offset, n uint64) ([]xorwow.State, error) {
	files, err := List(dir, seed, offset)
	if err != nil {
		return nil, err
	}
	var chunks, whole []File
	var total uint64
	var gap error
	for i, f := range files {
		if f.Index < 0 {
			whole = files[i : i+1]
		} else if f.Index == len(chunks) && f.First == total && f.Count <= maxStates {
			chunks, total = append(chunks, f), total+f.Count
		} else if gap == nil {
			gap = inputerr.Errorf("%s does not follow on from the %d chunks and %d states before it", f.Path, len(chunks), total)
		}
	}
	switch {
	case n == 0 && gap == nil && total > 0:
		return readFiles(chunks, total)
	case n > 0 && n <= total:
		return readFiles(chunks, n)
	case whole != nil && n == 0 && gap == nil:
		return readFiles(whole, whole[0].Count)
	case whole != nil && n > 0 && n <= whole[0].Count:
		return readFiles(whole, n)
	case gap != nil:
		return nil, gap
	}
	return nil, inputerr.Errorf("%s: its chunks of seed %d and offset %d hold %d states, too few: make more with lockstep states", dir, seed, offset, total)
}

// readFiles checks the size of every file that it needs before it allocates.
func readFiles(files []File, n uint64) ([]xorwow.State, error) {
	files = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return f.First-files[0].First >= n })
	for _, f := range files {
		if err := f.checkSize(); err != nil {
			return nil, err
		}
	}
	states, err := hostmem.Make[xorwow.State](n)
	if err != nil {
		return nil, err
	}
	rest := states
	for _, f := range files {
		part := rest[:min(uint64(len(rest)), f.Count)]
		if err := readRecords(f.Path, part); err != nil {
			return nil, err
		}
		rest = rest[len(part):]
	}
	return states, nil
}

func (f File) checkSize() error {
	if err := inputfile.CheckRegular(f.Path); err != nil {
		return err
	}
	info, err := os.Stat(f.Path)
	if err == nil && uint64(info.Size()) != f.Size() {
		return fmt.Errorf("%s: %w: it has %d bytes, not the %d for each of %d states", f.Path, ErrDamaged, info.Size(), recordBytes, f.Count)
	}
	return err
}

func readRecords(path string, states []xorwow.State) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	in, record := bufio.NewReaderSize(file, 1<<20), make([]byte, recordBytes)
	for i := range states {
		_, err := io.ReadFull(in, record)
		if err == nil {
			err = states[i].UnmarshalBinary(record)
		}
		if err != nil {
			return fmt.Errorf("%s: record %d: %w", path, i, err)
		}
	}
	return nil
}
