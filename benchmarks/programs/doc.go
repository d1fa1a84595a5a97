// Package programs is whole programs that were written from the manual alone, to measure lockstep by.
// Each does the job of a program of the Rodinia or HeCBench benchmarks, and is written anew.
// None may be tuned: whatever makes one fast belongs in the compiler.
//
// NAME.go has a program's kernels and the code that runs them. NAME_test.go has its inputs, and the same job in plain Go.
// peers/NAME.cu is the same job as a CUDA programmer would write it, with CUDA's own functions and libraries, and nvcc's default flags.
// make suite prints the tables. The kernels' code is generated when the tests run, as package testkernels describes.
package programs
