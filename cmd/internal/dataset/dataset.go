// Package dataset streams arrays of numbers in constant memory, from the files that people have:
// .npy, photon text, raw dumps, and sets of named arrays in .npz, .safetensors or a folder.
package dataset

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// File is one array.
type File struct {
	// Path is what messages call it.
	Path  string
	Type  *npy.DType
	Shape npy.Shape
	// Text means photon text, which has no integer fields, and whose length is not known until it is read.
	Text bool
	// IsRaw means a raw dump.
	IsRaw bool

	input   *inputfile.File
	storage npy.Storage
	// reopen makes an input that is a pipe anew, for another pass. It is nil if that cannot be done.
	reopen  func() (*inputfile.File, error)
	started bool      // a pass has begun
	peeked  io.Reader // a pass that Content has begun, and that still has all its elements

	lacksShape bool        // it is a raw dump, and none was given
	choice     *stepChoice // nil if every step is read
	firstRow   uint64
	// formsRead is added to the error for a file that is not even photon text.
	formsRead string
}

// Open reads the header of a file, a pipe or standard input. It is photon text unless
// its name or its first bytes say .npy. If passes is above 1, a pipe is first
// copied to a temporary file.
func Open(path string, passes int) (*File, error) {
	input, err := inputfile.Open(path)
	if err != nil {
		return nil, err
	}
	f, err := readLone(input, passes, "photons are read from a .npy file or from photon text")
	if err != nil {
		input.Close()
		return nil, err
	}
	return f, nil
}

func readLone(input *inputfile.File, passes int, formsRead string) (*File, error) {
	if err := checkHead(input, formsRead); err != nil {
		return nil, err
	}
	if passes > 1 {
		if err := input.Spool(); err != nil {
			return nil, err
		}
	}
	if isNPY(input) {
		return readNPY(input)
	}
	f := &File{Path: input.Name, Type: npy.TypeOf(bitdiff.Float32), Shape: npy.Shape{0, 4, 4}, Text: true, input: input, formsRead: formsRead}
	return f, f.checkIsText()
}

// checkHead refuses a file that is empty, or that must be unpacked first.
func checkHead(input *inputfile.File, formsRead string) error {
	if err := inputfile.RefuseContainer(input.Head(inputfile.HeadBytes)); err != nil {
		return fmt.Errorf("%s: %w; %s", input.Name, err, formsRead)
	}
	return refuseEmpty(input)
}

func refuseEmpty(input *inputfile.File) error {
	if len(input.Head(1)) == 0 {
		return inputerr.Errorf("%s: the file is empty", input.Name)
	}
	return nil
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}

func startsWith(input *inputfile.File, magic string) bool {
	return bytes.Equal(input.Head(len(magic)), []byte(magic))
}

func isNPY(input *inputfile.File) bool {
	return startsWith(input, npy.Magic) || hasExtension(input.Name, ".npy")
}

func readNPY(input *inputfile.File) (*File, error) {
	storage, err := npy.ReadHeader(input.Name, input)
	if err == nil && !input.IsPipe() {
		err = storage.CheckSize(input.Name, uint64(input.Size()-storage.DataStart))
	}
	if err != nil {
		return nil, err
	}
	return newFile(input, storage), nil
}

// newFile takes an input that stands at the data.
func newFile(input *inputfile.File, storage npy.Storage) *File {
	return &File{Path: input.Name, Type: storage.Element, Shape: storage.Shape, input: input, storage: storage}
}

// Of is an array in C order that is all of some bytes, such as a part of a file or the caller's memory.
func Of(name string, content io.ReaderAt, element *npy.DType, shape npy.Shape) *File {
	storage := npy.InCOrder(element, shape)
	return newFile(inputfile.Of(name, content, int64(storage.DataBytes())), storage)
}

// Close closes the input.
func (f *File) Close() { f.input.Close() }

// startPass goes back to the first value, if any have been read.
func (f *File) startPass() error {
	switch {
	case !f.started:
		f.started = true
		return nil
	case f.input.IsPipe() && f.reopen != nil:
		input, err := f.reopen()
		if err != nil {
			return err
		}
		f.input.Close()
		f.input = input
		_, err = npy.ReadHeader(f.Path, input)
		return err
	}
	if _, err := f.input.Seek(f.storage.DataStart, io.SeekStart); err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return nil
}

// elements gives them little-endian and in C order.
func (f *File) elements() (io.Reader, error) {
	if peeked := f.peeked; peeked != nil {
		f.peeked = nil
		return peeked, nil
	}
	err := f.startPass()
	if err == nil && f.storage.IsTransposed() && f.input.IsPipe() {
		err = f.input.Spool()
		f.storage.DataStart = 0
	}
	if err != nil {
		return nil, err
	}
	r, err := f.storage.NewReader(f.Path, f.input)
	if err == nil && f.firstRow > 0 {
		err = r.Skip(r.DataBytes() / r.Shape[0] * f.firstRow)
	}
	return r, err
}

// IsTransposed reports whether the array is stored in Fortran order, and is reordered as it is read.
func (f *File) IsTransposed() bool { return f.storage.IsTransposed() }

// ReadAsStored has Blocks give the elements of such an array in Fortran order.
func (f *File) ReadAsStored() { f.storage, f.peeked = f.storage.AsStored(), nil }

// StartAt has an array read from an index of its first axis on, which is at most that axis's length.
func (f *File) StartAt(row uint64) { f.firstRow = row }

// BlockBytes is a good size for a block: it fits in a processor's cache, and is a whole number of photons.
const BlockBytes = 128 << 10

// Blocks yields the data, in blocks of so many elements but for the last. If the file is read as
// photons, that must be a whole number of them. A block is valid until the next. An error ends the loop.
func (f *File) Blocks(ctx context.Context, elements int) iter.Seq2[[]byte, error] {
	blocks := f.storedBlocks(elements)
	if f.Text {
		blocks = f.textBlocks(elements / PhotonWords)
	}
	watched := func(yield func([]byte, error) bool) {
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
	if f.choice == nil {
		return watched
	}
	return f.choice.pick(watched, PhotonWords*f.Type.Size, make([]byte, elements*f.Type.Size))
}

func (f *File) storedBlocks(elements int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		r, err := f.elements()
		block := make([]byte, min(uint64(elements*f.Type.Size), f.storage.DataBytes()))
		for n := len(block); err == nil && n > 0; {
			n, err = readBlock(r, block)
			if err == nil && n > 0 && !yield(block[:n], nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// readBlock fills a block, or as much of it as r has left.
func readBlock(r io.Reader, block []byte) (n int, err error) {
	for n < len(block) && err == nil {
		var more int
		more, err = r.Read(block[n:])
		n += more
	}
	if errors.Is(err, io.EOF) {
		return n, nil
	}
	return n, err
}
