// Package dataset streams the records of a .npy file or of photon text.
package dataset

import (
	"context"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/layout"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/internal/npy"
	"github.com/lockstep/lockstep/sphoton"
)

// File is an array of numbers, which can be read any number of times.
type File struct {
	npy.Header
	Path string
	// Text means photon text, which has no integer fields, and whose length is not known until it is read.
	Text bool
}

// Open reads a file's header. A file is text unless its name or its first bytes say .npy.
func Open(path string) (*File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, inputerr.Errorf("%w", err)
	case !info.Mode().IsRegular():
		return nil, inputerr.Errorf("%s: not a regular file", path)
	case info.Size() == 0:
		return nil, inputerr.Errorf("%s: the file is empty", path)
	}
	r, err := npy.Open(path)
	if err == nil {
		return &File{Header: r.Header, Path: path}, r.Close()
	}
	if strings.EqualFold(filepath.Ext(path), ".npy") || startsAsNPY(path) {
		return nil, err
	}
	return &File{Header: npy.Header{Type: npy.F4, Shape: npy.Shape{0, 4, 4}}, Path: path, Text: true}, nil
}

func startsAsNPY(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return true // let npy's error stand
	}
	defer file.Close()
	lead, _ := io.ReadAll(io.LimitReader(file, int64(len(npy.Magic))))
	return string(lead) == npy.Magic
}

// HoldsPhotons reports whether the file is floats of shape (n, ..., 4, 4).
func (f *File) HoldsPhotons() bool {
	return f.Kind().IsFloat() && len(f.Shape) >= 3 && slices.Equal(f.Shape[len(f.Shape)-2:], npy.Shape{4, 4})
}

// Kind is the Go type of the file's numbers.
func (f *File) Kind() bitdiff.Kind {
	return bitdiff.Kind(fmt.Sprint(map[byte]string{'f': "float", 'u': "uint", 'i': "int"}[f.Type[0]], 8*f.Type.Size()))
}

// Field is one number of a record.
type Field struct {
	Name string
	Kind bitdiff.Kind
}

// PhotonFields lists the 16 words of a photon.
func PhotonFields() (fields []Field) {
	for _, leaf := range layout.Of[sphoton.Photon]().Leaves() {
		fields = append(fields, Field{leaf.Path, bitdiff.Kind(leaf.Type.Name)})
	}
	return fields
}

// blockValues is a whole number of photons that fits in a processor's cache.
const blockValues = 1 << 15

// Blocks yields the data, in blocks of the same number of values for every
// file, but for the last. A block is valid until the next.
func (f *File) Blocks(ctx context.Context) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		read := f.readArray
		if f.Text {
			read = f.readText
		}
		stopped := false
		err := read(func(block []byte) bool {
			stopped = ctx.Err() == nil && !yield(block, nil)
			return !stopped && ctx.Err() == nil
		})
		if err == nil && !stopped {
			err = ctx.Err()
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (f *File) readArray(take func([]byte) bool) error {
	r, err := npy.Open(f.Path)
	if err != nil {
		return err
	}
	defer r.Close()
	for block, err := range r.Blocks(make([]byte, blockValues*f.Type.Size())) {
		if err != nil || !take(block) {
			return err
		}
	}
	return nil
}

func (f *File) readText(take func([]byte) bool) error {
	file, err := os.Open(f.Path)
	if err != nil {
		return inputerr.Errorf("%w", err)
	}
	defer file.Close()
	block := make([]sphoton.Photon, 0, blockValues/16)
	for p, err := range sphoton.ReadText(file) {
		if err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
		if block = append(block, p); len(block) == cap(block) {
			if !take(memview.Bytes(block)) {
				return nil
			}
			block = block[:0]
		}
	}
	if len(block) > 0 {
		take(memview.Bytes(block))
	}
	return nil
}

// Narrow turns a block of f8 into f4, in place. An integer field of a photon may
// be a 64-bit integer in place, as Opticks widens it, or the f4 widened as a float.
func Narrow(block []byte, fields []Field) []byte {
	narrow := memview.As[uint32](block)
	for i, bits := range memview.As[uint64](block) {
		if narrow[i] = uint32(bits); fields[i%len(fields)].Kind.IsFloat() || bits>>32 != 0 {
			narrow[i] = math.Float32bits(float32(math.Float64frombits(bits)))
		}
	}
	return block[:len(block)/2]
}

// EachPhoton visits the photons of a file that holds them.
func (f *File) EachPhoton(ctx context.Context, visit func(*sphoton.Photon)) error {
	if !f.HoldsPhotons() {
		return inputerr.Errorf("%s: shape: photons are (n, 4, 4) of f4, not %v of %s", f.Path, f.Shape, f.Type)
	}
	fields := PhotonFields()
	for block, err := range f.Blocks(ctx) {
		if err != nil {
			return err
		}
		if f.Type == npy.F8 {
			block = Narrow(block, fields)
		}
		photons := memview.As[sphoton.Photon](block)
		for i := range photons {
			visit(&photons[i])
		}
	}
	return nil
}
