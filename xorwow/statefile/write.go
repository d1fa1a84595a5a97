package statefile

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/files/atomicfile"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/xorwow"
)

// ErrDamaged matches a file of the wrong size or content.
var ErrDamaged = inputerr.Errorf("damaged")

// eachRecords passes on the bytes that the file of c must hold, a part at a time.
func eachRecords(ctx context.Context, dev backend.Device, c Chunk, take func(records []byte) error) error {
	var records []byte
	for states, err := range xorwow.StateBatches(ctx, dev, xorwow.StateOptions{Seed: c.Seed, Offset: c.Offset, First: c.First, Count: c.Count}) {
		if err != nil {
			return err
		}
		for part := range slices.Chunk(states, 1<<14) {
			records = records[:0]
			for i := range part {
				records, _ = part[i].AppendBinary(records) // it cannot fail
			}
			if err := take(records); err != nil {
				return err
			}
		}
	}
	return nil
}

// Write makes the file of c in dir, and dir too if need be. A file of that name
// is replaced only when the new one is whole. Several processes may write one folder at once.
func Write(ctx context.Context, dev backend.Device, dir string, c Chunk) error {
	if c.Index >= 0 && (c.First%million != 0 || c.Count%million != 0) || c.Index < 0 && c.First != 0 {
		return inputerr.Errorf("chunk: no file name can say %d states from %d: use Plan", c.Count, c.First)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	path := filepath.Join(dir, c.Name())
	atomicfile.RemoveLeftovers(path)
	if err := atomicfile.CheckRoom(path, c.Size()); err != nil {
		return err
	}
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	err = eachRecords(ctx, dev, c, func(records []byte) error {
		_, err := file.Write(records)
		return err
	})
	if err != nil {
		return err
	}
	return file.Commit()
}

// Verify compares every record of a file with the state that its name promises.
// The error matches ErrDamaged, or fs.ErrNotExist, if the file needs writing.
func Verify(ctx context.Context, dev backend.Device, path string) error {
	c, err := ParseName(path)
	if err != nil {
		return err
	}
	if err := (File{path, c}).checkSize(); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var found []byte
	done := 0
	return eachRecords(ctx, dev, c, func(want []byte) error {
		found = slices.Grow(found[:0], len(want))[:len(want)]
		if _, err := io.ReadFull(file, found); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if !bytes.Equal(found, want) {
			for i := 0; found[i] == want[i]; i++ {
				done++
			}
			return fmt.Errorf("%s: %w: record %d is wrong", path, ErrDamaged, done/recordBytes)
		}
		done += len(want)
		return nil
	})
}
