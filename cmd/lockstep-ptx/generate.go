package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/files/atomicfile"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

// unit is a .cu file, and the files that are made from it.
type unit struct {
	source, headerFile, ptxFile string

	text    []byte
	kernels []kernel
	header  []byte // as it should be
}

var (
	comments   = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/`)
	kernelUses = regexp.MustCompile(`\bLOCKSTEP_KERNEL(?:_IN_REGISTERS)?\(\s*(\w+)\s*[,)]`)
)

func readUnit(source string) (*unit, error) {
	stem, ok := strings.CutSuffix(source, ".cu")
	if !ok {
		return nil, fmt.Errorf("%s: not a .cu file", source)
	}
	text, err := os.ReadFile(source)
	if err != nil {
		return nil, err
	}
	kernels, err := kernelsUsed(filepath.Dir(source), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	header, err := renderHeader(kernels)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return &unit{source, stem + "_args.cuh", stem + ".ptx", text, kernels, header}, nil
}

// kernelsUsed finds the Go definition of each LOCKSTEP_KERNEL in text.
func kernelsUsed(dir string, text []byte) ([]kernel, error) {
	defined, err := findKernels(dir)
	if err != nil {
		return nil, err
	}
	var kernels []kernel
	for _, use := range kernelUses.FindAllSubmatch(comments.ReplaceAll(text, nil), -1) {
		name := string(use[1])
		i := slices.IndexFunc(defined, func(k kernel) bool { return k.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no backend.NewKernel(%q, ...) in this package: add one, with a constant name", name)
		}
		k := defined[i]
		dealsOtherwise := func(other kernel) bool { return other.name == name && other.itemsPerThread != k.itemsPerThread }
		if slices.ContainsFunc(defined, dealsOtherwise) { // one PTX kernel serves several definitions
			k.itemsPerThread = unknownItems
		}
		kernels = append(kernels, k)
	}
	if len(kernels) == 0 {
		return nil, errors.New("it has no kernel: define one with LOCKSTEP_KERNEL(name) { ... }")
	}
	return kernels, nil
}

// generate writes the header and the PTX.
func (u *unit) generate(nvcc string, messages io.Writer) error {
	if err := atomicfile.WriteFile(u.headerFile, u.header); err != nil {
		return err
	}
	ptx, err := u.build(nvcc, messages)
	if err != nil {
		return err
	}
	return atomicfile.WriteFile(u.ptxFile, ptx)
}

// build returns the PTX file, given that the header has been written.
func (u *unit) build(nvcc string, messages io.Writer) ([]byte, error) {
	code, err := compile(u.source, nvcc, architecturesFor(u.text), messages)
	if headerName := filepath.Base(u.headerFile); err != nil && !bytes.Contains(u.text, []byte(headerName)) {
		return nil, fmt.Errorf("%w\n%s must start with #include %q", err, u.source, headerName)
	}
	if err != nil {
		return nil, err
	}
	for _, warning := range inexactInstructions(code) {
		fmt.Fprintf(messages, "lockstep-ptx: warning: %s: %s\n", u.source, warning)
	}
	var notes []byte // which Run holds the Go definitions to
	for _, k := range u.kernels {
		if k.itemsPerThread != unknownItems {
			notes = fmt.Appendf(notes, "%s%d\n", layout.ItemsNote(k.name), k.itemsPerThread)
		}
	}
	return stamped(u.sourceDigest(), append(notes, withoutPadding(code)...)), nil
}

var (
	idleLines   = regexp.MustCompile(`(?m)^\s*(// (begin|end) inline asm)?\n`)
	afterOpcode = regexp.MustCompile(` +\t`)
	instruction = regexp.MustCompile(`(?m)^\t.*`)
)

// withoutPadding drops the empty lines, the comments around inline assembly and the spaces that align instructions, which may be a third of the text.
func withoutPadding(ptx []byte) []byte {
	ptx = bytes.ReplaceAll(ptx, []byte("\r\n"), []byte("\n"))
	ptx = afterOpcode.ReplaceAll(idleLines.ReplaceAll(ptx, nil), []byte(" "))
	return instruction.ReplaceAllFunc(ptx, func(line []byte) []byte { return bytes.ReplaceAll(line[1:], []byte(", "), []byte(",")) })
}

// check fails if the header or the PTX is not what the sources gave. It needs no nvcc.
func (u *unit) check() error {
	header, _ := os.ReadFile(u.headerFile) // a missing file is stale
	ptx, _ := os.ReadFile(u.ptxFile)
	sources, intact := readStamp(ptx)
	switch {
	case !bytes.Equal(header, u.header) || sources != u.sourceDigest():
		return fmt.Errorf("%s is stale: its source, arguments or headers have changed: run go generate", u.ptxFile)
	case !intact:
		return fmt.Errorf("%s is not what its sources gave: it has been edited or damaged: run go generate", u.ptxFile)
	}
	return nil
}

// checkByRebuilding also compiles the source, and compares.
func (u *unit) checkByRebuilding(nvcc string, messages io.Writer) error {
	if err := u.check(); err != nil {
		return err
	}
	rebuilt, err := u.build(nvcc, messages)
	if err != nil {
		return err
	}
	committed, err := os.ReadFile(u.ptxFile)
	if err == nil && !bytes.Equal(committed, rebuilt) {
		return fmt.Errorf("%s is not what %s makes of its sources: use the nvcc that its head names, or run go generate", u.ptxFile, nvcc)
	}
	return err
}
