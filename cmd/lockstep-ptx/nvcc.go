package main

import (
	"bytes"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

//go:embed include
var headers embed.FS

// -fmad=false leaves fusing to the source, which the twin can then follow.
var nvccFlags = []string{"-ptx", "-std=c++17", "-fmad=false"}

// architectures are tried in turn, since PTX runs on the one that it is for and
// on all later ones, and each new nvcc drops the oldest. nvcc 13 starts at 75.
var architectures = []string{"compute_70", "compute_75", "compute_80", "compute_90"}

// leastArchitecture is the line by which a source asks for a later one.
var leastArchitecture = regexp.MustCompile(`(?m)^// lockstep-ptx: needs (compute_\d+)\s*$`)

// architecturesFor gives those to try for the text of a source.
func architecturesFor(text []byte) []string {
	if needed := leastArchitecture.FindSubmatch(text); needed != nil {
		return []string{string(needed[1])}
	}
	return architectures
}

func writeHeaders(dir string) error {
	tree, err := fs.Sub(headers, "include")
	if err != nil {
		return err
	}
	return os.CopyFS(dir, tree)
}

// compile returns the PTX of source. What nvcc says goes to messages.
func compile(source, nvcc string, architectures []string, messages io.Writer) ([]byte, error) {
	if _, err := exec.LookPath(nvcc); err != nil {
		return nil, fmt.Errorf("%w: install CUDA's nvcc (12.4 is best), or set NVCC to its path", err)
	}
	scratch, err := os.MkdirTemp("", "lockstep-ptx")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if err := writeHeaders(scratch); err != nil {
		return nil, err
	}
	out := filepath.Join(scratch, "out.ptx")
	for i, architecture := range architectures {
		arguments := slices.Concat(nvccFlags, []string{"-arch=" + architecture, "-I", scratch, "-o", out, source})
		said, err := exec.Command(nvcc, arguments...).CombinedOutput()
		if err != nil && bytes.Contains(said, []byte("Unsupported gpu architecture")) {
			continue
		}
		fmt.Fprintf(messages, "%s", said)
		if err != nil {
			return nil, fmt.Errorf("nvcc %s: %w", source, err)
		}
		if i > 0 {
			fmt.Fprintf(messages, "lockstep-ptx: %s: this nvcc has no %s, so the PTX is for %s, and needs a driver as new as this nvcc\n", source, architectures[0], architecture)
		}
		return os.ReadFile(out)
	}
	return nil, fmt.Errorf("%s supports none of %v: use nvcc 12.4", nvcc, architectures)
}
