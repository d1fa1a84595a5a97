package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/lockstep/lockstep/internal/dataset"
	"github.com/lockstep/lockstep/internal/diff"
)

var reports = newHandles[*diff.Outcome]("report")

func diffOptions(given C.lockstep_diff_options) diff.Options {
	opts := diff.Options{
		ULP: uint64(given.ulp), Abs: float64(given.abs), Tolerant: given.tolerant != 0 || given.ulp != 0 || given.abs != 0,
		Stat: given.stat != 0, Plain: given.plain != 0, ByIndex: given.by_index != 0, IDs: given.ids != 0, AsFields: true,
	}
	if given.has_step != 0 || given.step != 0 {
		opts.Step = new(uint64(given.step))
	}
	if ignore := C.GoString(given.ignore); ignore != "" {
		opts.Ignore = strings.Split(ignore, ",")
	}
	return opts
}

func openDataset(in input) (*dataset.File, error) {
	file, err := in.open()
	if err != nil {
		return nil, err
	}
	return dataset.Read(file, 1) // it is no pipe, so it can be read again all the same
}

//export goDiff
func goDiff(a, b *C.const_array, options *C.const_diff_options, tokenID C.handle, result *C.handle) C.int {
	return reports.add(result, func() (*diff.Outcome, error) {
		opts := diffOptions(optional(options))
		ctx, err := contextOf(tokenID)
		if err := cmp.Or(err, need(a, "a"), need(b, "b"), opts.Check()); err != nil {
			return nil, err
		}
		first, err := openDataset(inputOf("a", a))
		if err != nil {
			return nil, err
		}
		defer first.Close()
		second, err := openDataset(inputOf("b", b))
		if err != nil {
			return nil, err
		}
		defer second.Close()
		return diff.Compare(ctx, first, second, opts)
	})
}

var verdicts = map[diff.Verdict]C.int{
	diff.Equal: C.LOCKSTEP_EQUAL, diff.Tolerated: C.LOCKSTEP_WITHIN_TOLERANCE, diff.Compatible: C.LOCKSTEP_COMPATIBLE, diff.Different: C.LOCKSTEP_DIFFERENT,
}

//export goReportVerdict
func goReportVerdict(id C.handle, verdict *C.int) C.int {
	return reports.with(id, func(o *diff.Outcome) error { return give(verdict, "verdict", verdicts[o.Verdict]) })
}

//export goReportText
func goReportText(id C.handle, text *C.char, size C.size_t, length *C.size_t) C.int {
	return reports.with(id, func(o *diff.Outcome) error {
		return giveText(o.String()+lines(o.Notes)+lines(o.Warnings), text, size, length)
	})
}

//export goReportJSON
func goReportJSON(id C.handle, text *C.char, size C.size_t, length *C.size_t) C.int {
	return reports.with(id, func(o *diff.Outcome) error {
		encoded, err := json.Marshal(o)
		if err != nil {
			return err
		}
		return giveText(string(encoded), text, size, length)
	})
}

//export goReportClose
func goReportClose(id C.handle) C.int { return reports.remove(id, nil) }
