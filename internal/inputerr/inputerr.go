// Package inputerr marks errors as the fault of the input, so that every package
// refuses in one style and the command can pick its exit status.
package inputerr

import (
	"errors"
	"fmt"
	"iter"
)

// Err is exported to users as backend.ErrInvalid.
var Err = errors.New("invalid input")

type inputError struct{ error }

func (e inputError) Unwrap() error      { return e.error }
func (inputError) Is(target error) bool { return target == Err }

// Errorf is fmt.Errorf for an error that matches Err.
func Errorf(format string, args ...any) error {
	return inputError{fmt.Errorf(format, args...)}
}

// Sequence yields err and ends.
func Sequence[T any](err error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var zero T
		yield(zero, err)
	}
}

// CountOfBuffer is the count of a call that fills a buffer, whose options may repeat it or leave it 0.
func CountOfBuffer(count uint64, length int) (uint64, error) {
	if count != 0 && count != uint64(length) {
		return 0, Errorf("count: %d, but the buffer holds %d", count, length)
	}
	return uint64(length), nil
}
