package kernelrt

import (
	"bytes"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep/lockstep/internal/kernelabi"
)

// Table is a package-level array of the program, whose values a kernel has been compiled with.
type Table struct {
	name, digest string
	variable     reflect.Value
	memory       []byte
	// verified is a copy of the memory that had the digest, since to compare is quicker than to hash.
	verified atomic.Pointer[[]byte]
}

// NewTable takes the kernelabi.TableDigest of the values that the kernel has.
func NewTable[T any](name string, variable *T, digest string) *Table {
	memory := unsafe.Slice((*byte)(unsafe.Pointer(variable)), unsafe.Sizeof(*variable))
	return &Table{name: name, digest: digest, variable: reflect.ValueOf(variable).Elem(), memory: memory}
}

func (t *Table) isUnchanged() bool {
	if verified := t.verified.Load(); verified != nil && bytes.Equal(*verified, t.memory) {
		return true
	}
	snapshot := bytes.Clone(t.memory)
	if kernelabi.TableDigest(appendNumbers(nil, t.variable)) != t.digest {
		return false
	}
	t.verified.Store(&snapshot)
	return true
}

// appendNumbers leaves out padding and blank fields, whose bytes mean nothing.
func appendNumbers(numbers []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Array:
		for i := range v.Len() {
			numbers = appendNumbers(numbers, v.Index(i))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Name != "_" {
				numbers = appendNumbers(numbers, value)
			}
		}
	default:
		numbers = append(numbers, unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size())...)
	}
	return numbers
}
