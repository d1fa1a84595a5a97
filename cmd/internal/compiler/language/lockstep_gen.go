package language

import "github.com/lockstep/lockstep/internal/testsupport/testkernels"

// This file is written by hand. Generated code takes its place when the tests run: see package testkernels.
var (
	constructsKernel = testkernels.Placeholder(constructs)
	flagsKernel      = testkernels.Placeholder(flags)
	turnKernel       = testkernels.Placeholder(turn)
	planesKernel     = testkernels.Placeholder(planes)
	exactMathKernel  = testkernels.Placeholder(exactMath)
)
