package probe

import "github.com/lockstep/lockstep/internal/testsupport/testkernels"

// This file is written by hand. Generated code takes its place when the tests run: see package testkernels.
var (
	countKernel  = testkernels.Placeholder(count)
	judgeKernel  = testkernels.Placeholder(judge)
	narrowKernel = testkernels.Placeholder(narrow)
	wideKernel   = testkernels.Placeholder(wide)
)
