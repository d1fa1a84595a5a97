package npy

import (
	"fmt"
	"io"
	"iter"
	"math/bits"
	"os"

	"github.com/lockstep/lockstep/internal/hostmem"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memview"
)

// Reader gives the elements of an array little-endian and in C order, however they are stored.
type Reader struct {
	storage
	Path   string
	source io.ReaderAt
	closer io.Closer
	done   int64  // bytes of data taken from the file
	rows   []byte // reordered from Fortran order, and not read yet
	block  []byte
}

// Open checks the header against the size of the file.
func Open(path string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, inputerr.Errorf("%w", err)
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = inputerr.Errorf("%s: not a regular file", path)
	}
	var r *Reader
	if err == nil {
		r, err = NewReader(path, file, info.Size())
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	r.closer = file
	return r, nil
}

// NewReader reads an array of size bytes, which errors call path.
func NewReader(path string, source io.ReaderAt, size int64) (*Reader, error) {
	s, err := readHeader(source, size)
	if err != nil {
		return nil, inputerr.Errorf("%s: %w", path, err)
	}
	return &Reader{storage: s, Path: path, source: source}, nil
}

// Close closes the file that Open opened.
func (r *Reader) Close() error {
	if r.closer == nil {
		return nil
	}
	return r.closer.Close()
}

// Size is the size of the data in bytes.
func (r *Reader) Size() int64 { return int64(r.Shape.Count()) * int64(r.Type.Size()) }

// Next fills p, a whole number of elements that are still to come.
func (r *Reader) Next(p []byte) error {
	if err := r.next(p); err != nil {
		return fmt.Errorf("%s: %w", r.Path, err)
	}
	if r.bigEndian && r.Type.Size() == 4 {
		words := memview.As[uint32](p)
		for i, w := range words {
			words[i] = bits.ReverseBytes32(w)
		}
	} else if r.bigEndian {
		words := memview.As[uint64](p)
		for i, w := range words {
			words[i] = bits.ReverseBytes64(w)
		}
	}
	return nil
}

// Blocks yields all the data through block, which holds a whole number of
// elements. Only the last block is short. An error ends the loop.
func (r *Reader) Blocks(block []byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for left := r.Size(); left > 0; left -= int64(len(block)) {
			part := block[:min(int64(len(block)), left)]
			if err := r.Next(part); !yield(part, err) || err != nil {
				return
			}
		}
	}
}

func (r *Reader) next(p []byte) error {
	if len(p) > 0 && (!r.fortran || len(r.Shape) < 2) {
		n, err := r.source.ReadAt(p, r.start+r.done)
		r.done += int64(n)
		return err
	}
	for len(p) > 0 {
		if len(r.rows) == 0 {
			if err := r.reorderRows(); err != nil {
				return err
			}
		}
		n := copy(p, r.rows)
		p, r.rows = p[n:], r.rows[n:]
	}
	return nil
}

// reorderRows takes the next few indices of the first axis, which Fortran order
// stores together for each index of the other axes.
func (r *Reader) reorderRows() (err error) {
	if r.done >= r.Size() {
		return io.ErrUnexpectedEOF
	}
	const blockBytes = 32 << 20
	size, height := r.Type.Size(), int(r.Shape[0])
	rowBytes := int(r.Size()) / height
	first := int(r.done) / rowBytes
	n := min(max(blockBytes/rowBytes, 1), height-first)
	if r.block == nil {
		if r.block, err = hostmem.Make[byte](uint64(n * rowBytes)); err != nil {
			return err
		}
	}
	// Many columns are read at once where they are short.
	columns := rowBytes / size
	stored := make([]byte, (min(max(1<<16/(height*size), 1), columns)-1)*height*size+n*size)
	perRead := (len(stored)-n*size)/(height*size) + 1
	for c := 0; c < columns; c += perRead {
		count := min(perRead, columns-c)
		if _, err := r.source.ReadAt(stored[:((count-1)*height+n)*size], r.start+int64((c*height+first)*size)); err != nil {
			return err
		}
		for k := range count {
			at := r.placeInRow(c+k) * size
			for i := range n {
				copy(r.block[i*rowBytes+at:][:size], stored[(k*height+i)*size:])
			}
		}
	}
	r.rows = r.block[:n*rowBytes]
	r.done += int64(len(r.rows))
	return nil
}

// placeInRow turns a Fortran index over the later axes into a C index.
func (r *Reader) placeInRow(column int) (place int) {
	for _, n := range r.Shape[1:] {
		place, column = place*int(n)+column%int(n), column/int(n)
	}
	return place
}

// Floats reads the whole of an f4 or f8 array, narrowing f8.
func (r *Reader) Floats() ([]float32, error) {
	if r.Type != F4 && r.Type != F8 {
		return nil, inputerr.Errorf("%s: descr: it holds %s, not f4 or f8", r.Path, r.Type)
	}
	values, err := hostmem.Make[float32](r.Shape.Count())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Path, err)
	}
	if r.Type == F4 {
		return values, r.Next(memview.Bytes(values))
	}
	values = values[:0]
	for block, err := range r.Blocks(make([]byte, min(r.Size(), 1<<19))) {
		if err != nil {
			return nil, err
		}
		for _, v := range memview.As[float64](block) {
			values = append(values, float32(v))
		}
	}
	return values, nil
}
