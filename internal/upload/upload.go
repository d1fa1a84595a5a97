// Package upload fills a buffer a block at a time.
package upload

import "github.com/lockstep/lockstep/backend"

// At copies values to the part of dst that starts at first.
func At[T any](dst backend.Buffer[T], first int, values []T) error {
	part, err := dst.Slice(first, first+len(values))
	if err != nil {
		return err
	}
	return part.Upload(values)
}
