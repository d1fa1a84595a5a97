// Package suite is kernels as a Go programmer would first write them, to measure the compiler by.
// None may be tuned: whatever makes one fast belongs in the compiler.
//
// Each has its CUDA C++, word for word, in peers/, and its inputs and its plain Go in a test file of the same name.
// Those with a tally or a list are held instead to the usual, inexact CUDA.
// make suite prints the tables. Their code is generated when the tests run, as package testkernels describes.
package suite
