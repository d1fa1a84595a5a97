package main

// #include "bridge.h"
import "C"

import (
	"context"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/storch"
)

// torch is a photonMaker whose ids are those of its NumPhoton.
type torch storch.Source

func (t torch) IDs() uint64  { return t.NumPhoton }
func (t torch) Close() error { return nil }

func (t torch) Count(opts sphoton.Options) (uint64, error) {
	switch {
	case opts.First > t.NumPhoton || opts.Count > t.NumPhoton-opts.First:
		return 0, inputerr.Errorf("count: %d ids from %d run past the torch's %d photons (numphoton)", opts.Count, opts.First, t.NumPhoton)
	case opts.Count == 0:
		opts.Count = t.NumPhoton - opts.First
	}
	_, err := opts.StreamOffset()
	return opts.Count, err
}

func (t torch) GenerateInto(ctx context.Context, dst backend.Buffer[sphoton.Photon], opts sphoton.Options) (uint64, error) {
	return 0, storch.GenerateInto(ctx, dst, storch.Source(t), opts)
}

//export goTorchOpen
func goTorchOpen(deviceID C.handle, configPath *C.const_char, settings *C.const_string, result *C.handle) C.int {
	return openSource(deviceID, 0, result, func(_ context.Context, s *source) error {
		config := storch.NewConfig()
		if err := readConfig(config, C.GoString(configPath)); err != nil {
			return err
		}
		if err := applySettings(config, unsafe.Pointer(settings)); err != nil {
			return err
		}
		s.maker, s.warnings = torch(config.Source), config.Warnings()
		return config.Source.Validate()
	})
}

func readConfig(config *storch.Config, path string) error {
	if path == "" {
		return nil
	}
	file, err := openFile(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := config.Read(file); err != nil {
		return inputerr.Errorf("%s: %w", path, err)
	}
	return nil
}

// applySettings takes keys and values in turn, up to a null key.
func applySettings(config *storch.Config, next unsafe.Pointer) error {
	for next != nil && *(**C.char)(next) != nil {
		pair := (*[2]*C.char)(next)
		if pair[1] == nil {
			return misuse("settings: the value of " + C.GoString(pair[0]) + " is null")
		}
		if err := config.Set(C.GoString(pair[0]), C.GoString(pair[1])); err != nil {
			return err
		}
		next = unsafe.Add(next, unsafe.Sizeof(*pair))
	}
	return nil
}
