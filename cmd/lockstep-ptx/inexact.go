package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	functionStart = regexp.MustCompile(`\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+?)(?:_layout[0-9a-f]{12})?\s*(?:\(|$)`)
	approximate   = regexp.MustCompile(`\b\w+\.(?:approx|full)\.[\w.]+`)
	// modelled are __sinf and __cosf, which are cumath.FastSin and FastCos.
	modelled = regexp.MustCompile(`^(?:sin|cos)\.approx\.`)
	// modelledAlone are also inside functions of CUDA that cumath lacks.
	modelledAlone = regexp.MustCompile(`^(?:rcp|rsqrt|sqrt|ex2|lg2)\.approx\.ftz\.f32$`)
	floatAtomic   = regexp.MustCompile(`\b(?:atom|red)\.[\w.:]*\badd\.[\w.:]*\bb?f(?:16|32|64)\w*`)
)

// exactMark is the comment on an approximation in our own headers that is a step to an exact result.
const exactMark = " has a twin"

// inexactInstructions lists, once for each function, what no twin can match.
func inexactInstructions(ptx []byte) (warnings []string) {
	function := ""
	for line := range strings.Lines(string(ptx)) {
		line, comment, _ := strings.Cut(strings.TrimSpace(line), "//")
		if start := functionStart.FindStringSubmatch(line); start != nil {
			function = start[1]
		}
		fault := faultOf(line)
		if fault == "" || comment == exactMark {
			continue
		}
		warning := fmt.Sprintf("%s uses %s", function, fault)
		if !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

func faultOf(line string) string {
	if instruction := floatAtomic.FindString(line); instruction != "" {
		return instruction + ", a float atomic, whose sum depends on the order of the threads: add integers, or write each item's term to a buffer"
	}
	instruction := approximate.FindString(line)
	if modelledAlone.MatchString(instruction) {
		return instruction + ", which package cumath models by itself, but not as a step of expf, powf, tanf or the float64 library: a twin can match it only if it is your own inline PTX"
	}
	if instruction != "" && !modelled.MatchString(instruction) {
		return instruction + ", an approximation that package cumath does not model, so no twin can match it: expf, powf, tanf, rsqrtf, __fdividef and much of the float64 library bring these in"
	}
	return ""
}
