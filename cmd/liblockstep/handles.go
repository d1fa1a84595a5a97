package main

// #include "bridge.h"
import "C"

import (
	"sync"
	"sync/atomic"
)

// lastHandle only grows, so a handle that is closed, or of another kind, is in no table.
var lastHandle atomic.Uintptr

// handles are those of one kind that are open.
type handles[T any] struct {
	kind string
	mu   sync.RWMutex
	open map[C.handle]T
}

func newHandles[T any](kind string) *handles[T] {
	return &handles[T]{kind: kind, open: map[C.handle]T{}}
}

// add stores in result the handle of what create makes.
func (h *handles[T]) add(result *C.handle, create func() (T, error)) C.int {
	return report(func() error {
		if err := need(result, "the place for the "+h.kind); err != nil {
			return err
		}
		value, err := create()
		if err != nil {
			return err
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		id := C.handle(lastHandle.Add(1))
		h.open[id], *result = value, id
		return nil
	})
}

func (h *handles[T]) get(id C.handle) (T, error) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	value, isOpen := h.open[id]
	if !isOpen {
		return value, h.notOpen(id)
	}
	return value, nil
}

// with is a call that takes one handle.
func (h *handles[T]) with(id C.handle, use func(T) error) C.int {
	return report(func() error {
		value, err := h.get(id)
		if err != nil {
			return err
		}
		return use(value)
	})
}

// remove closes a handle. If the value holds anything but memory, release frees that.
func (h *handles[T]) remove(id C.handle, release func(T) error) C.int {
	return report(func() error {
		h.mu.Lock()
		value, isOpen := h.open[id]
		delete(h.open, id)
		h.mu.Unlock()
		switch {
		case !isOpen && id != 0:
			return h.notOpen(id)
		case !isOpen || release == nil:
			return nil
		}
		return release(value)
	})
}

func (h *handles[T]) notOpen(id C.handle) error {
	if id == 0 {
		return misuse("the " + h.kind + " is null")
	}
	return misuse("the " + h.kind + " is closed, or is no " + h.kind)
}
