// Package statetext is the text form of both generators' states: the
// generator's name, and the binary form in hex.
package statetext

import (
	"bytes"
	"encoding"
	"encoding/hex"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// State is a pointer to a generator's state S.
type State[S any] interface {
	*S
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// Marshal spells a state.
func Marshal(prefix string, state encoding.BinaryMarshaler) ([]byte, error) {
	data, err := state.MarshalBinary()
	if err != nil {
		return nil, err
	}
	return hex.AppendEncode([]byte(prefix), data), nil
}

// Unmarshal also restores the zero state, which the binary form refuses: a
// checkpoint may hold a generator that has not been started.
func Unmarshal[S any, P State[S]](prefix string, text []byte, state P) error {
	digits, hasPrefix := bytes.CutPrefix(text, []byte(prefix))
	data, err := hex.AppendDecode(nil, digits)
	if !hasPrefix || err != nil {
		return inputerr.Errorf("%.20q is not this generator's state, which is %q and hex digits", text, prefix)
	}
	var zero S
	zeroData, err := P(&zero).MarshalBinary()
	if err == nil && bytes.Equal(data, zeroData) {
		*state = zero
		return nil
	}
	return state.UnmarshalBinary(data)
}
