// Package linalg multiplies matrices on a device, with the same bits on every one.
//
// Each element of a product is one chain of fused multiply-adds, in the order of the inner index. [MulInto] takes
// matrices that are on a device. [BLAS] gives a gonum program the same products, with one line:
//
//	blas64.Use(linalg.BLAS(dev))
package linalg

import (
	"errors"
	"fmt"
	"math"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/backstage"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/hostmem"
)

//go:generate go tool lockstep-gen
//go:generate go run github.com/lockstep/lockstep/cmd/lockstep-ptx tensor.cu

// Float is the type of a matrix's elements.
type Float interface{ ~float32 | ~float64 }

// Matrix is a view of a buffer by rows, as gonum's blas64.General is of a slice: row i starts at Data[i*Stride].
// If Transposed is set, it stands for the transpose of that, and the other fields still say how the elements lie.
type Matrix[T Float] struct {
	Rows, Cols, Stride int
	Data               backend.Buffer[T]
	Transposed         bool
}

// Alloc returns a matrix of zeros on dev. The label names it in errors. Closing its Data frees it.
func Alloc[T Float](dev backend.Device, label string, rows, cols int) (Matrix[T], error) {
	switch {
	case rows < 0 || cols < 0:
		return Matrix[T]{}, inputerr.Errorf("a matrix cannot be %d by %d", rows, cols)
	case cols > 0 && rows > math.MaxInt/cols:
		return Matrix[T]{}, fmt.Errorf("%w: a matrix of %d by %d", backend.ErrOverflow, rows, cols)
	}
	data, err := backend.Alloc[T](dev, label, rows*cols)
	if err != nil {
		return Matrix[T]{}, err
	}
	return Matrix[T]{Rows: rows, Cols: cols, Stride: cols, Data: data}, nil
}

// T is the transpose. It shares m's elements.
func (m Matrix[T]) T() Matrix[T] {
	m.Transposed = !m.Transposed
	return m
}

// Dims gives the rows and the columns of the matrix that m stands for.
func (m Matrix[T]) Dims() (rows, cols int) {
	if m.Transposed {
		return m.Cols, m.Rows
	}
	return m.Rows, m.Cols
}

// extent is the elements of Data from its first to its last.
func (m Matrix[T]) extent() int {
	if m.Rows == 0 || m.Cols == 0 {
		return 0
	}
	return (m.Rows-1)*m.Stride + m.Cols
}

// check takes the name by which the caller knows m.
func (m Matrix[T]) check(name string) error {
	switch {
	case m.Rows < 0 || m.Cols < 0:
		return inputerr.Errorf("%s has %d Rows and %d Cols, and neither may be negative", name, m.Rows, m.Cols)
	case m.Rows == 0 || m.Cols == 0:
		return nil
	case m.Stride < m.Cols:
		return inputerr.Errorf("the Stride of %s, %d, is less than its Cols, %d", name, m.Stride, m.Cols)
	case m.Cols > m.Data.Len() || m.Rows-1 > (m.Data.Len()-m.Cols)/m.Stride:
		return inputerr.Errorf("the Data of %s has %d elements, too few for %d Rows of %d Cols with a Stride of %d", name, m.Data.Len(), m.Rows, m.Cols, m.Stride)
	}
	return nil
}

// checkDevice holds that m is open, and where the product c is.
func (m Matrix[T]) checkDevice(name string, c Matrix[T]) error {
	if _, err := m.Data.Slice(0, 0); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if own, ofC := m.Data.Device(), c.Data.Device(); own != nil && ofC != nil && own != ofC {
		return fmt.Errorf("%s %w (%s), and c is on %s", name, backend.ErrWrongDevice, own.Info().Name, ofC.Info().Name)
	}
	return nil
}

// sharesElementWith lets two views of one buffer lie side by side, though their rows alternate there.
func (m Matrix[T]) sharesElementWith(other Matrix[T]) bool {
	if m.extent() == 0 || other.extent() == 0 || !m.Data.Overlaps(other.Data) {
		return false
	}
	distance := backstage.Distance(other.Data, m.Data)
	for row := range m.Rows {
		// Only the last of the other's rows that starts before this one ends need be tried.
		first := distance + row*m.Stride
		if last := first + m.Cols - 1; last >= 0 && min(last/other.Stride, other.Rows-1)*other.Stride+other.Cols > first {
			return true
		}
	}
	return false
}

// Upload returns a copy of m on dev. Closing its Data frees it.
func Upload(dev backend.Device, m mat.Matrix) (Matrix[float64], error) {
	if held := reflect.ValueOf(m); m == nil || held.Kind() == reflect.Pointer && held.IsNil() {
		return Matrix[float64]{}, inputerr.Errorf("the matrix is nil")
	}
	rows, cols := m.Dims()
	uploaded, err := Alloc[float64](dev, "uploaded matrix", rows, cols)
	if err != nil {
		return uploaded, err
	}
	elements, err := elementsOf(m)
	if err == nil {
		err = uploaded.Data.Upload(elements)
	}
	if err != nil {
		return Matrix[float64]{}, errors.Join(err, uploaded.Data.Close())
	}
	return uploaded, nil
}

// elementsOf gives them by rows, with no gaps. They are m's own if they lie so already.
func elementsOf(m mat.Matrix) ([]float64, error) {
	rows, cols := m.Dims()
	if dense, isDense := m.(*mat.Dense); isDense && dense.RawMatrix().Stride == cols {
		return dense.RawMatrix().Data[:rows*cols], nil
	}
	elements, err := hostmem.Make[float64](uint64(rows * cols))
	if len(elements) > 0 {
		mat.NewDense(rows, cols, elements).Copy(m)
	}
	return elements, err
}

// Download returns a copy of the matrix that m stands for. If that has no elements, the copy is gonum's empty matrix.
func Download[T Float](m Matrix[T]) (*mat.Dense, error) {
	if err := m.check("the matrix"); err != nil {
		return nil, err
	}
	if m.extent() == 0 {
		return &mat.Dense{}, nil
	}
	used, err := m.Data.Slice(0, m.extent())
	if err != nil {
		return nil, err
	}
	stored, storedErr := hostmem.Make[T](uint64(m.extent()))
	elements, elementsErr := hostmem.Make[float64](uint64(m.Rows * m.Cols))
	if err := errors.Join(storedErr, elementsErr); err != nil {
		return nil, err
	}
	if err := used.Download(stored); err != nil {
		return nil, err
	}
	by := m.rows()
	for i := range by.Lines {
		for k := range by.Depth {
			elements[i*by.Depth+k] = float64(stored[i*by.LineStep+k*by.DepthStep])
		}
	}
	return mat.NewDense(by.Lines, by.Depth, elements), nil
}
