//go:build !unix

package guarded

import "github.com/lockstep/lockstep/internal/memory/memview"

// Fenced reports whether this system has guard pages.
const Fenced = false

func fence(bytes int) (pages []byte, free func() error, err error) {
	return memview.Bytes(make([]uint64, bytes/8+1)), nil, nil
}
