package specimens

import "github.com/lockstep/lockstep/internal/testsupport/testkernels"

// This file is written by hand. Generated code takes its place when the tests run: see package testkernels.
var (
	EdgesKernel     = testkernels.Placeholder(Edges)
	RunsKernel      = testkernels.Placeholder(Runs)
	SquaresTwin     = testkernels.TwinPlaceholder(Squares)
	WrapsTwin       = testkernels.TwinPlaceholder(Wraps)
	ShareKernel     = testkernels.Placeholder(Share)
	ShiftKernel     = testkernels.Placeholder(Shift)
	IncrementKernel = testkernels.Placeholder(Increment)
	SumRowsKernel   = testkernels.Placeholder(SumRows)
	GatherKernel    = testkernels.Placeholder(Gather)
	CountKernel     = testkernels.Placeholder(Count)
	FarKernel       = testkernels.Placeholder(Far)
	SpinKernel      = testkernels.Placeholder(Spin)
	TotalKernel     = testkernels.Placeholder(Total)
	WanderKernel    = testkernels.Placeholder(Wander)
	PlaneKernel     = testkernels.GridPlaceholder(Plane)
	CubeKernel      = testkernels.CubePlaceholder(Cube)
	ShiftedKernel   = testkernels.Placeholder(Shifted)
	Scatter32Kernel = testkernels.Placeholder(Scatter32)
	Scatter64Kernel = testkernels.Placeholder(Scatter64)
	Total32Kernel   = testkernels.Placeholder(Total32)
	Total64Kernel   = testkernels.Placeholder(Total64)
	MomentsKernel   = testkernels.Placeholder(Moments)
	EmitKernel      = testkernels.Placeholder(Emit)
	RelayKernel     = testkernels.Placeholder(Relay)
	RereadKernel    = testkernels.Placeholder(Reread)
	ExtremesKernel  = testkernels.Placeholder(Extremes)
	ReadBackKernel  = testkernels.Placeholder(ReadBack)
)
