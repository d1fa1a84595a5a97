package main

// #include "bridge.h"
import "C"

import (
	"context"
	"fmt"
	"io"

	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// input is a lockstep_array. One in memory is read as if it were a .npy file, so the same checks serve both.
type input struct {
	field string // what messages call it, unless it is a file
	path  string
	array *C.lockstep_array // nil for a file, or for no input
}

func inputOf(field string, a *C.lockstep_array) input {
	in := input{field: field, path: C.GoString(a.path)}
	if a.data != nil || a.dtype != nil || a.ndim > 0 {
		in.array = a
	}
	return in
}

func (in input) isGiven() bool { return in.path != "" || in.array != nil }

// name is what messages call it.
func (in input) name() string {
	if in.array != nil {
		return in.field
	}
	return in.path
}

// blame names the input in an error of its content.
func (in input) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", in.name(), err)
}

func (in input) open() (*inputfile.File, error) {
	switch {
	case !in.isGiven():
		return nil, inputerr.Errorf("%s: give a path or an array", in.field)
	case in.array == nil:
		return openFile(in.path)
	case in.path != "":
		return nil, inputerr.Errorf("%s: give a path or an array, not both", in.field)
	}
	image, err := imageOf(in.array)
	if err != nil {
		return nil, in.blame(err)
	}
	return inputfile.Of(in.field, image, int64(len(image.header)+len(image.data))), nil
}

// openFile refuses a pipe, for which a call could wait beyond the reach of its token.
func openFile(path string) (*inputfile.File, error) {
	if path == inputfile.Stdin {
		path = "./" + path
	}
	if err := inputfile.CheckRegular(path); err != nil {
		return nil, err
	}
	return inputfile.Open(path)
}

// read gives what parse makes of an input.
func read[T any](in input, parse func(*inputfile.File) (T, error)) (content T, err error) {
	file, err := in.open()
	if err != nil {
		return content, err
	}
	defer file.Close()
	return parse(file)
}

// readLarge is read for an input that may take long, and fails once ctx has ended.
func readLarge[T any](ctx context.Context, in input, parse func(name string, r io.Reader) (T, error)) (T, error) {
	return read(in, func(file *inputfile.File) (T, error) {
		return parse(file.Name, io.NewSectionReader(watched{ctx, file}, 0, file.Size()))
	})
}

type watched struct {
	ctx  context.Context
	file io.ReaderAt
}

// ReadAt implements io.ReaderAt.
func (w watched) ReadAt(p []byte, offset int64) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.file.ReadAt(p, offset)
}

// npyImage is an array of the caller's, behind the header that its file would have.
type npyImage struct{ header, data []byte }

var npyTypes = map[string]npy.Type{"float32": npy.F4, "float64": npy.F8, "int32": npy.I4, "int64": npy.I8, "uint32": npy.U4, "uint64": npy.U8}

func imageOf(a *C.lockstep_array) (npyImage, error) {
	var header npy.Header
	var known bool
	if header.Type, known = npyTypes[C.GoString(a.dtype)]; !known {
		return npyImage{}, inputerr.Errorf("dtype: %.40q is not float32, float64, int32, int64, uint32 or uint64", C.GoString(a.dtype))
	}
	var err error
	if header.Shape, err = shapeOf(a); err != nil {
		return npyImage{}, err
	}
	data, err := sliceAt((*byte)(a.data), header.DataBytes(), "data")
	return npyImage{header.Bytes(), data}, err
}

// shapeOf is nil if the array has no axes.
func shapeOf(a *C.lockstep_array) (shape npy.Shape, err error) {
	if a.ndim > C.LOCKSTEP_MAX_AXES {
		return nil, inputerr.Errorf("ndim: %d is more than %d", a.ndim, C.LOCKSTEP_MAX_AXES)
	}
	if a.ndim < C.LOCKSTEP_MAX_AXES && a.shape[a.ndim] != 0 {
		return nil, inputerr.Errorf("ndim: it is %d, but shape has more axes", a.ndim)
	}
	for _, length := range a.shape[:a.ndim] {
		shape = append(shape, uint64(length))
	}
	return shape, nil
}

// ReadAt implements io.ReaderAt.
func (m npyImage) ReadAt(p []byte, offset int64) (n int, err error) {
	for _, part := range [][]byte{m.header, m.data} {
		skipped := min(offset, int64(len(part)))
		n += copy(p[n:], part[skipped:])
		offset -= skipped
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}
