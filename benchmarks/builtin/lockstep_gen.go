package builtin

import "github.com/lockstep/lockstep/internal/testsupport/testkernels"

// This file is written by hand. Generated code takes its place when the tests run: see package testkernels.
var (
	sum32Kernel     = testkernels.Placeholder(sum32)
	sum64Kernel     = testkernels.Placeholder(sum64)
	minMaxKernel    = testkernels.Placeholder(minMax)
	histogramKernel = testkernels.Placeholder(histogram)
	pickKernel      = testkernels.Placeholder(pick)
	productKernel   = testkernels.Placeholder(product)
	lookupKernel    = testkernels.GridPlaceholder(lookup)
)
