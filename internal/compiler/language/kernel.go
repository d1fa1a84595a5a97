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
		*out = genericsWhoseConstraintHasAMethod(a)
	case 16:
		*out = functionLiterals(a)
	case 17:
		*out = goLibraryFunctionsThatAreInTheLanguage(a)
	case 18:
		*out = mathBits(a)
	case 19:
		*out = exactFunctionsOfMath(a)
	case 20:
		*out = buffersAndTextures(a)
	case 21:
		*out = theTextureModelItself(a)
	case 22:
		*out = atomics(a)
	case 23:
		*out = segments(a)
	case 24:
		*out = philoxFromItsSource(a)
	case 25:
		*out = aComputedNaNHasOnePattern(a)
	case 26:
		*out = copiesAndSignsKeepANaNsBits(a)
	case 27:
		*out = conversionsSaturate(a)
	case 28:
		*out = nothingIsFusedAndSubnormalsAreKept(a)
	case 29:
		*out = integersWrapAndShiftAsInGo(a)
	case 30:
		*out = anIndexPastABuffer(a)
	case 31:
		*out = aNegativeIndex(a)
	case 32:
		*out = anIndexIntoAnEmptyBuffer(a)
	case 33:
		*out = aSlicePastItsCapacity(a)
	case 34:
		*out = anArrayOfAShortSlice(a)
	case 35:
		*out = aDivisionByZero(a)
	case 36:
		*out = aNegativeShift(a)
	case 37:
		*out = aNilPointer(a)
	case 38:
		*out = aPanic(a)
	case 39:
		*out = theLeastOfThreeWithAMinus(a)
	}
}
