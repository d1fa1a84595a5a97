// Command lockstep-ptx compiles a package's CUDA kernels to PTX. Run it from
// the package's folder, with this line in a Go file:
//
//	//go:generate go run github.com/lockstep/lockstep/cmd/lockstep-ptx NAME.cu
//
// For each LOCKSTEP_KERNEL(k) in NAME.cu it finds backend.NewKernel("k", ...)
// in the package and writes its argument struct to NAME_args.cuh. It then runs
// nvcc with lockstep's flags and device headers, and writes NAME.ptx.
//
// The flags are:
//
//	-nvcc PATH    the compiler (default $NVCC, or nvcc on the PATH)
//	-check        write nothing, and fail if the files are stale; needs no nvcc
//	-headers DIR  write the device headers to DIR, for an editor, and stop
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
)

func main() {
	nvcc := flag.String("nvcc", cmp.Or(os.Getenv("NVCC"), "nvcc"), "the CUDA compiler")
	check := flag.Bool("check", false, "write nothing, and fail if the generated files are stale")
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
			err = errors.Join(err, generate(source, *nvcc, *check))
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "lockstep-ptx:", err)
		os.Exit(1)
	}
}
