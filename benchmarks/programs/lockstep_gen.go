package programs

import "github.com/lockstep/lockstep/internal/testsupport/testkernels"

// This file is written by hand. Generated code takes its place when the tests run: see package testkernels.
var (
	btreeFindKernel              = testkernels.Placeholder(btreeFind)
	btreeFindRangeKernel         = testkernels.Placeholder(btreeFindRange)
	cfdStepFactorKernel          = testkernels.Placeholder(cfdStepFactor)
	cfdOutflowKernel             = testkernels.Placeholder(cfdOutflow)
	cfdAdvanceKernel             = testkernels.Placeholder(cfdAdvance)
	gaussianMultiplierKernel     = testkernels.Placeholder(gaussianMultiplier)
	gaussianEliminateKernel      = testkernels.GridPlaceholder(gaussianEliminate)
	gaussianSubstituteKernel     = testkernels.Placeholder(gaussianSubstitute)
	heartwallMoveKernel          = testkernels.Placeholder(heartwallMove)
	leukocyteScoreKernel         = testkernels.GridPlaceholder(leukocyteScore)
	leukocyteDilateKernel        = testkernels.GridPlaceholder(leukocyteDilate)
	leukocyteFlowKernel          = testkernels.Placeholder(leukocyteFlow)
	ludDiagonalKernel            = testkernels.Placeholder(ludDiagonal)
	ludPerimeterKernel           = testkernels.GridPlaceholder(ludPerimeter)
	ludInteriorKernel            = testkernels.GridPlaceholder(ludInterior)
	myocyteIntegrateKernel       = testkernels.Placeholder(myocyteIntegrate)
	particlefilterMoveKernel     = testkernels.Placeholder(particlefilterMove)
	particlefilterWeighKernel    = testkernels.Placeholder(particlefilterWeigh)
	particlefilterEstimateKernel = testkernels.Placeholder(particlefilterEstimate)
	particlefilterResampleKernel = testkernels.Placeholder(particlefilterResample)
	pathfinderStepKernel         = testkernels.Placeholder(pathfinderStep)
	streamclusterBeginKernel     = testkernels.Placeholder(streamclusterBegin)
	streamclusterCompareKernel   = testkernels.Placeholder(streamclusterCompare)
	streamclusterJudgeKernel     = testkernels.Placeholder(streamclusterJudge)
	streamclusterReassignKernel  = testkernels.Placeholder(streamclusterReassign)
	streamclusterSettleKernel    = testkernels.Placeholder(streamclusterSettle)
)
