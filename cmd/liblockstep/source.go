package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/sphoton"
)

// photonMaker is what the three kinds of source have in common.
type photonMaker interface {
	IDs() uint64
	Count(sphoton.Options) (uint64, error)
	GenerateInto(context.Context, backend.Buffer[sphoton.Photon], sphoton.Options) (exhausted uint64, err error)
	io.Closer
}

// source is a lockstep_source.
type source struct {
	dev      backend.Device
	maker    photonMaker
	event    uint64 // its number, unless options give one
	warnings []string
	release  func() // closes a file that the maker reads, or is nil
}

var sources = newHandles[*source]("source")

// openSource is the body of a call that makes one. What load returns is closed if the call fails.
func openSource(deviceID, tokenID C.handle, result *C.handle, load func(context.Context, *source) error) C.int {
	return sources.add(result, func() (*source, error) {
		ctx, dev, err := begin(deviceID, tokenID)
		if err != nil {
			return nil, err
		}
		s := &source{dev: dev}
		err = load(ctx, s)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return nil, errors.Join(err, s.close())
		}
		return s, nil
	})
}

func (s *source) close() error {
	if s.release != nil {
		s.release()
	}
	if s.maker == nil {
		return nil
	}
	return s.maker.Close()
}

// window reads options, which may be null, and counts their photons. Its Count is 0 only if there are no ids.
func (s *source) window(given *C.lockstep_options) (opts sphoton.Options, photons uint64, err error) {
	opts.Event = s.event
	if given != nil {
		opts = sphoton.Options{Seed: uint64(given.seed), Offset: uint64(given.offset), Event: uint64(given.event), First: uint64(given.first), Count: uint64(given.count)}
	}
	photons, err = s.maker.Count(opts)
	if opts.Count == 0 {
		opts.Count = s.maker.IDs() - opts.First
	}
	return opts, photons, err
}

func (s *source) generate(ctx context.Context, photons []sphoton.Photon, opts sphoton.Options) (exhausted uint64, err error) {
	err = backend.CollectInto(ctx, s.dev, photons, func(ctx context.Context, dst backend.Buffer[sphoton.Photon], done uint64) error {
		part := opts
		part.First, part.Count = s.idAfter(opts, done, uint64(len(photons))), 0
		n, err := s.maker.GenerateInto(ctx, dst, part)
		exhausted += n
		return err
	})
	return exhausted, err
}

// idAfter gives an id that has so many of a window's photons before it. That takes a search if some ids have none.
func (s *source) idAfter(window sphoton.Options, photons, ofWindow uint64) uint64 {
	low, high := photons, photons+window.Count-ofWindow
	for photons > 0 && low < high {
		window.Count = low + (high-low)/2
		if found, _ := s.maker.Count(window); found < photons { // the whole window has been checked
			low = window.Count + 1
		} else {
			high = window.Count
		}
	}
	return window.First + low
}

//export goSourceOptions
func goSourceOptions(id C.handle, options *C.lockstep_options) C.int {
	return sources.with(id, func(s *source) error {
		return give(options, "options", C.lockstep_options{event: C.uint64_t(s.event), count: C.uint64_t(s.maker.IDs())})
	})
}

//export goSourceWarnings
func goSourceWarnings(id C.handle, text *C.char, size C.size_t, length *C.size_t) C.int {
	return sources.with(id, func(s *source) error { return giveText(lines(s.warnings), text, size, length) })
}

//export goSourceCount
func goSourceCount(id C.handle, options *C.const_options, count *C.uint64_t) C.int {
	return sources.with(id, func(s *source) error {
		_, photons, err := s.window(options)
		if err != nil {
			return err
		}
		return give(count, "count", C.uint64_t(photons))
	})
}

//export goSourceGenerate
func goSourceGenerate(id C.handle, options *C.const_options, tokenID C.handle, photons *C.lockstep_photon, capacity C.size_t, exhausted *C.uint64_t) C.int {
	return sources.with(id, func(s *source) error {
		ctx, err := contextOf(tokenID)
		if err != nil {
			return err
		}
		opts, count, err := s.window(options)
		if err != nil {
			return err
		}
		if count > uint64(capacity) {
			return inputerr.Errorf("capacity: there is room for %d photons, and %d are needed", capacity, count)
		}
		room, err := sliceAt(photons, count, "photons")
		if err != nil {
			return err
		}
		usedUp, err := s.generate(ctx, memview.As[sphoton.Photon](room), opts)
		store(exhausted, C.uint64_t(usedUp))
		return err
	})
}

//export goSourceClose
func goSourceClose(id C.handle) C.int { return sources.remove(id, (*source).close) }
