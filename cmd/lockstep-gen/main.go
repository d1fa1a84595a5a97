// Command lockstep-gen compiles the Go functions that are marked as kernels, for
// the GPU and the CPU. Add it to a module with go get -tool, and put this line
// in a Go file of the package:
//
//	//go:generate go tool lockstep-gen
//
// For each function of the form
//
//	//lockstep:kernel
//	func f(i int, a *A)
//
// it writes fKernel, a *backend.Kernel[A], to lockstep_gen.go, with its PTX in lockstep_gen.ptx
// and its vector code in lockstep_gen_amd64 and lockstep_gen_arm64, each a .go and a .s file.
// With the mark //lockstep:kernel cpu it writes no PTX, and fTwin, a *backend.Twin[A].
// With //lockstep:kernel portable it writes no vector code.
//
// Programs embed the package's files that the kernels came from, unless they are built
// with -tags lockstep_nosource. The command names those files each time that it writes.
//
// Usage:
//
//	lockstep-gen [-check] [-ir KERNEL] [PACKAGE...]
//
// With no package it takes the one in the working folder. The flags are:
//
//	-check      write nothing, and exit with 1 if the generated files are stale
//	-ir KERNEL  write nothing, and print that kernel's IR after each stage; "all" prints every kernel's
//
// It exits with 2, and writes nothing, if a kernel is refused or a package cannot be read.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/load"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	"github.com/lockstep/lockstep/internal/kernelabi/guard"
)

const (
	exitStale   = 1
	exitRefused = 2
)

const embeddingNote = "lockstep-gen: programs will carry the text of %s, comments and all, to tell when a kernel is stale; build with -tags %s to leave it out\n"

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

func run(args []string, stdout, stderr io.Writer) (status int) {
	flags := flag.NewFlagSet("lockstep-gen", flag.ContinueOnError)
	flags.SetOutput(stderr)
	check := flags.Bool("check", false, "write nothing, and exit with 1 if the generated files are stale")
	shown := flags.String("ir", "", "write nothing, and print the IR of this `kernel`, or of all, after each stage")
	flags.Usage = func() {
		fmt.Fprintln(stderr, "usage: lockstep-gen [-check] [-ir KERNEL] [PACKAGE...]")
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return exitRefused
	}

	printer := irPrinter{kernel: *shown, out: stdout}
	var embedded []string
	changes, err := compileAll(flags.Args(), compiler.Observer{
		IR:     func(stage string, f *ir.Func) { printer.show(f.Name, stage, f) },
		Guard:  func(kernel string, g guard.Program) { printer.show(kernel, "bounds: the guard", g) },
		Vector: func(kernel, machine string, f *code.Func) { printer.show(kernel, "lowering for "+machine, f) },
		Note:   func(text string) { fmt.Fprintln(stderr, text) },
		Embeds: func(dir string, names []string) {
			for _, name := range names {
				embedded = append(embedded, load.Nearby(filepath.Join(dir, name)))
			}
		},
	})
	switch {
	case err != nil:
	case *check && len(changes) > 0:
		for _, c := range changes {
			fmt.Fprintf(stderr, "lockstep-gen: %s: run go generate\n", c.complaint())
		}
		return exitStale
	case *shown != "" && !printer.found:
		err = fmt.Errorf("there is no kernel %s", *shown)
	case *shown == "":
		if err = apply(changes); err == nil && len(embedded) > 0 {
			fmt.Fprintf(stderr, embeddingNote, strings.Join(embedded, ", "), compiler.NoSourceTag)
		}
	}
	if err == nil {
		return 0
	}
	if _, isRefusal := errors.AsType[*load.Refusal](err); !isRefusal { // which starts with its position, for editors
		fmt.Fprint(stderr, "lockstep-gen: ")
	}
	fmt.Fprintln(stderr, strings.TrimSpace(err.Error()))
	return exitRefused
}

// compileAll gives what must change for the packages to be up to date.
func compileAll(patterns []string, observe compiler.Observer) (changes []change, err error) {
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	listings, err := load.List("", patterns...)
	if err != nil {
		return nil, err
	}
	anyKernel := false
	for _, listing := range listings {
		files, refusal := compiler.Compile(listing, observe)
		needed, fault := changesTo(listing.Dir(), files)
		changes, err = append(changes, needed...), errors.Join(err, refusal, fault)
		anyKernel = anyKernel || len(files) > 0
	}
	if err == nil && !anyKernel && len(changes) == 0 {
		return nil, errors.New("no function is marked as a kernel: put //lockstep:kernel on the line before a func(i int, a *Args)")
	}
	return changes, err
}

type irPrinter struct {
	kernel string
	out    io.Writer
	found  bool
}

func (p *irPrinter) show(kernel, stage string, f fmt.Stringer) {
	if p.kernel == kernel || p.kernel == "all" {
		p.found = true
		fmt.Fprintf(p.out, "=== after %s\n%v\n", stage, f)
	}
}
