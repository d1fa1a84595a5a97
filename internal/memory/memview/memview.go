// Package memview views pointer-free values as other pointer-free values.
// Every supported platform is 64-bit and little-endian.
package memview

import "unsafe"

// Size is the size of T in bytes.
func Size[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// As views the memory of s as a slice of To, dropping a partial last element.
func As[To, From any](s []From) []To {
	n := len(s) * Size[From]() / max(Size[To](), 1)
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

// Bytes views the memory of s as bytes.
func Bytes[T any](s []T) []byte { return As[byte](s) }

// View reads one record as another type, which is no larger.
func View[To, From any](record *From) *To { return &As[To](unsafe.Slice(record, 1))[0] }
