package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/diff"
	"github.com/lockstep/lockstep/internal/inputerr"
)

var reports = newHandles[*diff.Outcome]("report")

func diffOptions(comparison *C.lockstep_comparison) diff.Options {
	given, hasRel := comparison.options, comparison.has_rel != 0 || comparison.rel != 0
	opts := diff.Options{
		ULP: uint64(given.ulp), Abs: float64(given.abs), Rel: float64(comparison.rel), HasRel: hasRel,
		Tolerant: given.tolerant != 0 || given.ulp != 0 || given.abs != 0 || hasRel,
		Stat:     given.stat != 0, AnyCount: comparison.any_count != 0,
		Plain: given.plain != 0, ByIndex: given.by_index != 0, IDs: given.ids != 0, AsFields: true,
	}
	if given.has_step != 0 || given.step != 0 {
		opts.Step = new(uint64(given.step))
	}
	if ignore := C.GoString(given.ignore); ignore != "" {
		opts.Ignore = strings.Split(ignore, ",")
	}
	return opts
}

func compare(comparison *C.lockstep_comparison, tokenID C.handle) (*diff.Outcome, error) {
	opts := diffOptions(comparison)
	ctx, err := contextOf(tokenID)
	if err := cmp.Or(err, opts.Check()); err != nil {
		return nil, err
	}
	a, err := openCompared("a", &comparison.a)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	b, err := openCompared("b", &comparison.b)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	isDump := func(given *C.lockstep_compared) bool { return given.array.path != nil && given.array.dtype != nil }
	if (isDump(&comparison.a) || isDump(&comparison.b)) && !a.IsRaw() && !b.IsRaw() {
		return nil, inputerr.Errorf("a dtype with a path is for a raw dump, but %s and %s each say what they hold", a.Path, b.Path)
	}
	return diff.Compare(ctx, a, b, opts)
}

//export goDiff
func goDiff(a, b *C.const_array, options *C.const_diff_options, tokenID C.handle, result *C.handle) C.int {
	return reports.add(result, func() (*diff.Outcome, error) {
		if err := cmp.Or(need(a, "a"), need(b, "b")); err != nil {
			return nil, err
		}
		comparison := C.lockstep_comparison{options: optional(options)}
		comparison.a.array, comparison.b.array = *a, *b
		return compare(&comparison, tokenID)
	})
}

//export goCompare
func goCompare(comparison *C.const_comparison, tokenID C.handle, result *C.handle) C.int {
	return reports.add(result, func() (*diff.Outcome, error) {
		if err := need(comparison, "comparison"); err != nil {
			return nil, err
		}
		return compare(comparison, tokenID)
	})
}

// An inconclusive comparison has no code of its own, so that it fails in a program that looks only for a difference.
var verdicts = map[diff.Verdict]C.int{
	diff.Equal: C.LOCKSTEP_EQUAL, diff.Tolerated: C.LOCKSTEP_WITHIN_TOLERANCE, diff.Compatible: C.LOCKSTEP_COMPATIBLE,
	diff.Different: C.LOCKSTEP_DIFFERENT, diff.Inconclusive: C.LOCKSTEP_DIFFERENT,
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
