// Package bad marks errors as the fault of the input, so that every package
// refuses in one style and the command can pick its exit status.
package bad

import (
	"errors"
	"fmt"
)

// ErrInput is exported to users as backend.ErrInvalid.
var ErrInput = errors.New("invalid input")

type inputError struct{ error }

func (e inputError) Unwrap() error      { return e.error }
func (inputError) Is(target error) bool { return target == ErrInput }

// Inputf is fmt.Errorf for an error that matches ErrInput.
func Inputf(format string, args ...any) error {
	return inputError{fmt.Errorf(format, args...)}
}
