// Command lockstep-ptx compiles a package's CUDA kernels to PTX. Run it from
// the package's folder, with this line in a Go file:
//
//	//go:generate go run github.com/lockstep/lockstep/cmd/lockstep-ptx NAME.cu
//
// For each LOCKSTEP_KERNEL(k) in NAME.cu it finds backend.NewKernel("k", ...)
// in the package and writes its argument struct to NAME_args.cuh. It then runs
// nvcc with lockstep's flags and device headers, and writes NAME.ptx. It warns
// of instructions that no twin can match.
//
// The Go struct is the one definition of the arguments. A hash of its layout ends the
// kernel's symbol, so drift is found with no GPU. The PTX also notes ItemsPerThread, and
// its first line has hashes of its sources and of itself.
//
// The flags are:
//
//	-nvcc PATH    the compiler (default $NVCC, or nvcc on the PATH)
//	-check        write nothing, and fail if the files are stale; needs no nvcc
//	-rebuild      as -check, but also compile, and fail if the PTX comes out otherwise
//	-headers DIR  write the device headers to DIR, for an editor, and stop
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
)

type options struct {
	nvcc           string
	check, rebuild bool
}

func main() {
	var opts options
	flag.StringVar(&opts.nvcc, "nvcc", cmp.Or(os.Getenv("NVCC"), "nvcc"), "the CUDA compiler")
	flag.BoolVar(&opts.check, "check", false, "write nothing, and fail if the generated files are stale")
	flag.BoolVar(&opts.rebuild, "rebuild", false, "as -check, but also compile, and fail if the PTX comes out otherwise")
	headerDir := flag.String("headers", "", "write the device headers to this folder and stop")
	flag.Parse()

	var err error
	switch {
	case *headerDir != "":
		err = writeHeaders(*headerDir)
	case flag.NArg() == 0:
		err = errors.New("name a .cu file, as in: lockstep-ptx kernel.cu")
	default:
		for _, source := range flag.Args() {
			err = errors.Join(err, process(source, opts, os.Stderr))
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "lockstep-ptx:", err)
		os.Exit(1)
	}
}

func process(source string, opts options, messages io.Writer) error {
	u, err := readUnit(source)
	switch {
	case err != nil:
		return err
	case opts.rebuild:
		return u.checkByRebuilding(opts.nvcc, messages)
	case opts.check:
		return u.check()
	}
	return u.generate(opts.nvcc, messages)
}
