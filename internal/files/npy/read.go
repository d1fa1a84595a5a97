package npy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/hostmem"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

// Reader gives the elements of an array little-endian and in C order, however they are stored.
type Reader struct {
	Storage
	// Name is what errors call the file.
	Name string
	data io.Reader // the elements in C order
	done uint64    // bytes taken from data
	// seek goes to a byte of data. It is nil for a pipe.
	seek func(to uint64) error
}

// NewReader reads a header. If source can seek, the header is checked against
// its size now. A pipe of the wrong size is found out as it is read.
func NewReader(name string, source io.Reader) (*Reader, error) {
	s, err := ReadHeader(name, source)
	if err != nil {
		return nil, err
	}
	return s.NewReader(name, source)
}

// NewReader takes a source that stands at the data, and has nothing after it.
func (s Storage) NewReader(name string, source io.Reader) (r *Reader, err error) {
	r = &Reader{Storage: s, Name: name, data: source}
	rest := restOf(source)
	switch {
	case rest != nil:
		err = s.CheckSize(name, uint64(rest.Size()))
		r.seek = func(to uint64) error {
			_, start, _ := rest.Outer()
			_, err := source.(io.Seeker).Seek(start+int64(to), io.SeekStart)
			return err
		}
	case r.DataBytes() > math.MaxInt64:
		err = inputerr.Errorf("%s: shape: no file can hold %v of %s", name, r.Shape, r.Type)
	}
	if err == nil && s.IsTransposed() {
		err = r.reorder(rest)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// restOf gives random access to what is left of source, or nil if it is a pipe.
func restOf(source io.Reader) *io.SectionReader {
	file, ok := source.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	end, endErr := file.Seek(0, io.SeekEnd)
	_, backErr := file.Seek(start, io.SeekStart)
	if endErr != nil || backErr != nil {
		return nil
	}
	return io.NewSectionReader(file, start, end-start)
}

// CheckSize compares the header with the bytes of data that there are.
func (h Header) CheckSize(name string, have uint64) error {
	switch want := h.DataBytes(); {
	case have < want:
		return inputerr.Errorf("%s: the file is truncated: its header promises %v of %s, but only %d bytes of data follow", name, h.Shape, h.Type, have)
	case have > want:
		return inputerr.Errorf("%s: %d bytes follow the %v of %s that its header promises", name, have-want, h.Shape, h.Type)
	}
	return nil
}

// reorder makes data in Fortran order come in C order. That takes random access,
// so a pipe, for which stored is nil, is first read into memory.
func (r *Reader) reorder(stored *io.SectionReader) error {
	if stored == nil {
		all, err := hostmem.Make[byte](r.DataBytes())
		if err != nil {
			return fmt.Errorf("%s: a pipe in Fortran order must fit in memory: %w", r.Name, err)
		}
		if err := r.fill(all); err != nil {
			return err
		}
		r.done = 0
		stored = io.NewSectionReader(bytes.NewReader(all), 0, int64(len(all)))
	}
	transposed := newTransposer(r.Header, stored, bandBytes)
	r.data, r.seek = transposed, transposed.seek
	return nil
}

// Skip passes over so many bytes that are still to come. In a file that takes no time.
func (r *Reader) Skip(bytes uint64) error {
	if r.seek == nil {
		return r.discard(bytes)
	}
	r.done += bytes
	if err := r.seek(r.done); err != nil {
		return fmt.Errorf("%s: %w", r.Name, err)
	}
	return nil
}

func (r *Reader) discard(bytes uint64) error {
	const blockBytes = 1 << 16
	block := make([]byte, min(bytes, blockBytes))
	for ; bytes > 0; bytes -= uint64(len(block)) {
		block = block[:min(bytes, blockBytes)]
		if err := r.fill(block); err != nil {
			return err
		}
	}
	return nil
}

// Next fills p, a whole number of elements that are still to come.
func (r *Reader) Next(p []byte) error {
	if err := r.fill(p); err != nil {
		return err
	}
	r.Element.toLittleEndian(p)
	return nil
}

// Read is Next for as much of p as the array has left. It implements io.Reader, for a p of whole elements.
func (r *Reader) Read(p []byte) (int, error) {
	if r.done == r.DataBytes() {
		return 0, io.EOF
	}
	p = p[:min(uint64(len(p)), r.DataBytes()-r.done)]
	if err := r.Next(p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// fill takes the next bytes as they are stored and, after the last, checks that no more follow.
func (r *Reader) fill(p []byte) error {
	n, err := io.ReadFull(r.data, p)
	r.done += uint64(n)
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return r.CheckSize(r.Name, min(r.done, r.DataBytes()-1))
	case err != nil:
		return fmt.Errorf("%s: %w", r.Name, err)
	case r.done < r.DataBytes():
		return nil
	}
	var next [1]byte
	switch surplus, err := io.ReadFull(r.data, next[:]); {
	case surplus > 0:
		return inputerr.Errorf("%s: more bytes follow the %v of %s that its header promises", r.Name, r.Shape, r.Type)
	case !errors.Is(err, io.EOF): // such as a checksum that the source finds wrong at its end
		return fmt.Errorf("%s: %w", r.Name, err)
	}
	return nil
}

// Blocks yields all the data through block, which holds a whole number of
// elements. Only the last block is short. An error ends the loop.
func (r *Reader) Blocks(block []byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for r.done < r.DataBytes() {
			part := block[:min(uint64(len(block)), r.DataBytes()-r.done)]
			err := r.Next(part)
			if !yield(part, err) || err != nil {
				return
			}
		}
	}
}

// CheckFloats refuses an array of any other type than f4 and f8.
func (r *Reader) CheckFloats() error {
	if r.Type != F4 && r.Type != F8 {
		return inputerr.Errorf("%s: descr: it holds %s, not f4 or f8", r.Name, r.Type)
	}
	return nil
}

// Floats reads the whole of an f4 or f8 array, and converts it if need be.
func Floats[T float32 | float64](r *Reader) ([]T, error) {
	const blockBytes = 1 << 19
	if err := r.CheckFloats(); err != nil {
		return nil, err
	}
	values, err := hostmem.Make[T](r.Shape.Count())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Name, err)
	}
	if r.Type.Size() == memview.Size[T]() {
		return values, r.Next(memview.Bytes(values))
	}
	values = values[:0]
	for block, err := range r.Blocks(make([]byte, min(r.DataBytes(), blockBytes))) {
		switch {
		case err != nil:
			return nil, err
		case r.Type == F4:
			values = appendConverted(values, memview.As[float32](block))
		default:
			values = appendConverted(values, memview.As[float64](block))
		}
	}
	return values, nil
}

func appendConverted[To, From float32 | float64](dst []To, values []From) []To {
	for _, v := range values {
		dst = append(dst, To(v))
	}
	return dst
}
