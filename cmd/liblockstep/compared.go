package main

// #include "bridge.h"
import "C"

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/lockstep/lockstep/cmd/internal/dataset"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// The inputs of a comparison, which may be of any dtype, and may be sets.

func openCompared(field string, given *C.lockstep_compared) (*dataset.Set, error) {
	if given.set == nil && given.count == 0 {
		return openArray(field, &given.array)
	}
	if inputOf(field, &given.array).isGiven() {
		return nil, inputerr.Errorf("%s: give an array or a set, not both", field)
	}
	members, err := sliceAt(given.set, uint64(given.count), field+": set")
	if err != nil {
		return nil, err
	}
	set := dataset.NewSet(field)
	for i := range members {
		if members[i].name == nil {
			return nil, misuse(fmt.Sprintf("%s: the name of array %d is null", field, i))
		}
		name := C.GoString(members[i].name)
		open := func(context.Context) (*dataset.File, error) { return openMember(set.PathOf(name), &members[i].array) }
		if err := set.Add(name, open); err != nil {
			return nil, err
		}
	}
	return set, nil
}

func openMember(field string, a *C.lockstep_array) (*dataset.File, error) {
	set, err := openArray(field, a)
	if err != nil {
		return nil, err
	}
	if set.Lone == nil || set.Lone.Text {
		set.Close()
		return nil, inputerr.Errorf("%s: %s is not one array of numbers", field, set.Path)
	}
	return set.Lone, nil
}

func openArray(field string, a *C.lockstep_array) (*dataset.Set, error) {
	in := inputOf(field, a)
	raw := dataset.Raw{Option: "a dtype"}
	switch {
	case !in.isGiven():
		return nil, inputerr.Errorf("%s: give a path or an array", field)
	case in.array == nil:
		return openPath(in.path, raw)
	case in.path != "" && a.data != nil:
		return nil, inputerr.Errorf("%s: give a path or an array, not both", field)
	}
	var err error
	if raw.Type, err = npy.ParseDType(C.GoString(a.dtype)); err != nil {
		return nil, inputerr.Errorf("%s: dtype: %w", field, err)
	}
	if raw.Shape, err = shapeOf(a); err != nil {
		return nil, in.blame(err)
	}
	if in.path != "" {
		return openPath(in.path, raw)
	}
	if name := C.GoString(a.dtype); name == "float" || name == "int" || name == "uint" {
		return nil, inputerr.Errorf("%s: dtype: %s has 4 bytes in C and 8 in numpy: write %[2]s32 or %[2]s64", field, name)
	}
	data, err := sliceAt((*byte)(a.data), npy.InCOrder(raw.Type, raw.Shape).DataBytes(), "data")
	if err != nil {
		return nil, in.blame(err)
	}
	return dataset.LoneSet(dataset.Of(field, bytes.NewReader(data), raw.Type, raw.Shape)), nil
}

func openPath(path string, raw dataset.Raw) (*dataset.Set, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return dataset.OpenFolder(path)
	}
	file, err := openFile(path)
	if err != nil {
		return nil, err
	}
	return dataset.ReadSet(file, 1, raw) // it is no pipe, so it can be read again all the same
}
