package xorwow

import "github.com/lockstep/lockstep/internal/random/statetext"

const textPrefix = "xorwow:"

// MarshalText gives "xorwow:" and the bytes of MarshalBinary in hex, which is how
// encoding/json and its kin save a State. The receiver is a value, so that they
// also find it for a State that is held by value.
func (g State) MarshalText() ([]byte, error) { return statetext.Marshal(textPrefix, &g) }

// UnmarshalText reads what MarshalText wrote.
func (g *State) UnmarshalText(text []byte) error { return statetext.Unmarshal(textPrefix, text, g) }
