package language

// constructs runs one case. The comment above each case has its result, or the start of its failure.
//
//lockstep:kernel
func constructs(i int, a *args) {
	out := &a.Out.Data()[i]
	switch a.Case {
	case 0:
		*out = argumentsWithPadding(a)
	case 1:
		*out = assignments(a)
	case 2:
		*out = ifAndSwitch(a)
	case 3:
		*out = everyFor(a)
	case 4:
		*out = rangeOverArraysAndSlices(a)
	case 5:
		*out = labelsAndAnEarlyReturn(a)
	case 6:
		*out = equalityOfArraysAndStructs(a)
	case 7:
		*out = pointersToLocalsFieldsAndElements(a)
	case 8:
		*out = slicesOfBuffersAndArrays(a)
	case 9:
		*out = copyAndClearWhereBuffersOverlap(a)
	case 10:
		*out = aLargeLocalArray(a)
	case 11:
		*out = tables(a)
	case 12:
		*out = aPointerOrSliceThatStartsAsNil(a)
	case 13:
		*out = rangeDoesNotEvaluateAnArrayForItsKeys(a)
	case 14:
		*out = methodsConstructorsAndSeveralResults(a)
	case 15:
		*out = callsGoFromLeftToRight(a)
	case 16:
		*out = genericsWhoseConstraintHasAMethod(a)
	case 17:
		*out = functionLiterals(a)
	case 18:
		*out = goLibraryFunctionsThatAreInTheLanguage(a)
	case 19:
		*out = mathBits(a)
	case 20:
		*out = exactFunctionsOfMath(a)
	case 21:
		*out = buffersAndTextures(a)
	case 22:
		*out = theTextureModelItself(a)
	case 23:
		*out = atomics(a)
	case 24:
		*out = segments(a)
	case 25:
		*out = philoxFromItsSource(a)
	case 26:
		*out = aComputedNaNHasOnePattern(a)
	case 27:
		*out = copiesAndSignsKeepANaNsBits(a)
	case 28:
		*out = conversionsSaturate(a)
	case 29:
		*out = nothingIsFusedAndSubnormalsAreKept(a)
	case 30:
		*out = integersWrapAndShiftAsInGo(a)
	case 31:
		*out = anIndexPastABuffer(a)
	case 32:
		*out = aNegativeIndex(a)
	case 33:
		*out = anIndexIntoAnEmptyBuffer(a)
	case 34:
		*out = aSlicePastItsCapacity(a)
	case 35:
		*out = anArrayOfAShortSlice(a)
	case 36:
		*out = aDivisionByZero(a)
	case 37:
		*out = aNegativeShift(a)
	case 38:
		*out = aNilPointer(a)
	case 39:
		*out = aPanic(a)
	case 40:
		*out = theLeastOfThreeWithAMinus(a)
	case 41:
		*out = aLoopThatNoItemRepeats(i, a)
	case 42:
		*out = aConstantZeroIsTheGreaterOrTheLesser(a)
	case 43:
		*out = aNaNPassesAConstantBound(a)
	}
}
