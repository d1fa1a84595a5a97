// Package dataset streams the records of a .npy file or of photon text.
package dataset

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/inputfile"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/internal/npy"
	"github.com/lockstep/lockstep/sphoton"
)

// File is an array of numbers.
type File struct {
	npy.Header
	// Path is what messages call it.
	Path string
	// Text means photon text, which has no integer fields, and whose length is not known until it is read.
	Text bool

	input    *inputfile.File
	array    *npy.Reader // nil for text
	started  bool        // reading has gone past the header
	choice   *stepChoice // nil if every step is read
	firstRow uint64
}

// Open reads the header of a file, a pipe or standard input. It is text unless
// its name or its first bytes say .npy. If passes is above 1, a pipe is first
// copied to a temporary file.
func Open(path string, passes int) (*File, error) {
	input, err := inputfile.Open(path)
	if err != nil {
		return nil, err
	}
	return Read(input, passes)
}

// Read is Open for an input that is open. It is closed with the File, or after an error.
func Read(input *inputfile.File, passes int) (*File, error) {
	f := &File{Path: input.Name, input: input}
	if err := f.readHeader(passes); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) readHeader(passes int) (err error) {
	head := f.input.Head(inputfile.HeadBytes)
	if len(head) == 0 {
		return inputerr.Errorf("%s: the file is empty", f.Path)
	}
	if err := inputfile.RefuseContainer(head); err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	f.Text = !bytes.HasPrefix(head, []byte(npy.Magic)) && !strings.EqualFold(filepath.Ext(f.Path), ".npy")
	if passes > 1 {
		if err := f.input.Spool(); err != nil {
			return err
		}
	}
	if f.Text {
		f.Header = npy.Header{Type: npy.F4, Shape: npy.Shape{0, 4, 4}}
		return nil
	}
	f.array, err = npy.NewReader(f.Path, f.input)
	if err == nil {
		f.Header = f.array.Header
	}
	return err
}

// Close closes the input.
func (f *File) Close() { f.input.Close() }

// startPass goes back to the first value, if any have been read.
func (f *File) startPass() (err error) {
	if !f.started {
		f.started = true
		return nil
	}
	if err := f.input.Rewind(); err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	if !f.Text {
		f.array, err = npy.NewReader(f.Path, f.input)
	}
	return err
}

// HoldsPhotons reports whether the file is floats of shape (n, ..., 4, 4).
func (f *File) HoldsPhotons() bool {
	return f.Kind().IsFloat() && len(f.Shape) >= 3 && slices.Equal(f.Shape[len(f.Shape)-2:], npy.Shape{4, 4})
}

// Kind is the Go type of the file's numbers.
func (f *File) Kind() bitdiff.Kind { return kinds[f.Type] }

var kinds = map[npy.Type]bitdiff.Kind{
	npy.F4: bitdiff.Float32, npy.F8: bitdiff.Float64,
	npy.U4: "uint32", npy.U8: "uint64",
	npy.I4: "int32", npy.I8: "int64",
}

// blockValues is a whole number of photons that fits in a processor's cache.
const blockValues = 1 << 15

// StartAt has an array read from an index of its first axis on, which is at most that axis's length.
func (f *File) StartAt(row uint64) { f.firstRow = row }

// Blocks yields the data, in blocks of the same number of values for every
// file, but for the last. A block is valid until the next. An error ends the loop.
func (f *File) Blocks(ctx context.Context) iter.Seq2[[]byte, error] {
	if f.choice == nil {
		return f.storedBlocks(ctx)
	}
	return f.choice.pick(f.storedBlocks(ctx), PhotonWords*f.Type.Size(), f.newBlock())
}

func (f *File) newBlock() []byte { return make([]byte, blockValues*f.Type.Size()) }

func (f *File) storedBlocks(ctx context.Context) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		err := f.startPass()
		if err == nil && f.firstRow > 0 {
			err = f.array.Skip(f.array.DataBytes() / f.array.Shape[0] * f.firstRow)
		}
		if err != nil {
			yield(nil, err)
			return
		}
		blocks := f.textBlocks
		if !f.Text {
			blocks = f.array.Blocks(f.newBlock())
		}
		for block, err := range blocks {
			if err := cmp.Or(ctx.Err(), err); err != nil {
				yield(nil, err)
				return
			}
			if !yield(block, nil) {
				return
			}
		}
	}
}

func (f *File) textBlocks(yield func([]byte, error) bool) {
	block := make([]sphoton.Photon, 0, blockValues/PhotonWords)
	for p, err := range sphoton.ReadText(f.input) {
		if err != nil {
			yield(nil, fmt.Errorf("%s: %w", f.Path, err))
			return
		}
		block = append(block, p)
		if len(block) < cap(block) {
			continue
		}
		if !yield(memview.Bytes(block), nil) {
			return
		}
		block = block[:0]
	}
	if len(block) > 0 {
		yield(memview.Bytes(block), nil)
	}
}
