package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// The caller's memory.

// maxBytes is more than any address space has.
const maxBytes = 1 << 56

// need refuses a pointer that cannot be followed.
func need[T any](pointer *T, name string) error {
	switch {
	case pointer == nil:
		return misuse(name + " is null")
	case uintptr(unsafe.Pointer(pointer))%unsafe.Alignof(*pointer) != 0:
		return misuse(fmt.Sprintf("%s is not aligned to %d bytes", name, unsafe.Alignof(*pointer)))
	}
	return nil
}

// optional reads a struct that may be null, and is then all zeros.
func optional[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// store gives a result, unless the caller has no use for it.
func store[T any](pointer *T, value T) {
	if pointer != nil {
		*pointer = value
	}
}

// give is store for the one result of a call, which must have a place.
func give[T any](pointer *T, name string, value T) error {
	err := need(pointer, name)
	if err == nil {
		*pointer = value
	}
	return err
}

// sliceAt views n elements. If there are none, the pointer may be null.
func sliceAt[T any](start *T, n uint64, name string) ([]T, error) {
	if n == 0 {
		return nil, nil
	}
	if n > maxBytes/uint64(unsafe.Sizeof(*start)) {
		return nil, inputerr.Errorf("%s: no memory holds %d elements", name, n)
	}
	if err := need(start, name); err != nil {
		return nil, err
	}
	return unsafe.Slice(start, n), nil
}

// output is where a call is to write its values.
type output struct {
	start unsafe.Pointer
	bytes C.size_t
}

func valuesAt[T any](out output, n uint64) ([]T, error) {
	if size := uint64(unsafe.Sizeof(*new(T))); n > uint64(out.bytes)/size {
		return nil, inputerr.Errorf("bytes: %d are too few for %d values of %d each", out.bytes, n, size)
	}
	return sliceAt((*T)(out.start), n, "values")
}

// copyText writes as many whole characters as fit before a 0.
func copyText(room []C.char, text string) {
	if len(room) == 0 {
		return
	}
	n := min(len(text), len(room)-1)
	for n > 0 && n < len(text) && !utf8.RuneStart(text[n]) {
		n--
	}
	for i := range n {
		room[i] = C.char(text[i])
	}
	room[n] = 0
}

// giveText is the end of a function that works like snprintf.
func giveText(text string, start *C.char, size C.size_t, length *C.size_t) error {
	room, err := sliceAt(start, uint64(size), "text")
	copyText(room, text)
	store(length, C.size_t(len(text)))
	return err
}

func lines(texts []string) string {
	var all strings.Builder
	for _, text := range texts {
		all.WriteString(text + "\n")
	}
	return all.String()
}

// choice reads one of some names, in any letter case. Null or empty is the first.
func choice(field string, given *C.char, names ...string) (string, error) {
	name := cmp.Or(strings.ToLower(C.GoString(given)), names[0])
	if !slices.Contains(names, name) {
		return "", inputerr.Errorf("%s: %.40q is not one of %s", field, C.GoString(given), strings.Join(names, ", "))
	}
	return name, nil
}
