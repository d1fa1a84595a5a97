package language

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
		*out = methodsConstructorsAndSeveralResults(a)
	case 13:
		*out = genericsWhoseConstraintHasAMethod(a)
	case 14:
		*out = functionLiterals(a)
	case 15:
		*out = goLibraryFunctionsThatAreInTheLanguage(a)
	case 16:
		*out = mathBits(a)
	case 17:
		*out = exactFunctionsOfMath(a)
	case 18:
		*out = buffersAndTextures(a)
	case 19:
		*out = theTextureModelItself(a)
	case 20:
		*out = atomics(a)
	case 21:
		*out = segments(a)
	case 22:
		*out = philoxFromItsSource(a)
	case 23:
		*out = aComputedNaNHasOnePattern(a)
	case 24:
		*out = copiesAndSignsKeepANaNsBits(a)
	case 25:
		*out = conversionsSaturate(a)
	case 26:
		*out = nothingIsFusedAndSubnormalsAreKept(a)
	case 27:
		*out = integersWrapAndShiftAsInGo(a)
	case 28:
		*out = anIndexPastABuffer(a)
	case 29:
		*out = aNegativeIndex(a)
	case 30:
		*out = anIndexIntoAnEmptyBuffer(a)
	case 31:
		*out = aSlicePastItsCapacity(a)
	case 32:
		*out = anArrayOfAShortSlice(a)
	case 33:
		*out = aDivisionByZero(a)
	case 34:
		*out = aNegativeShift(a)
	case 35:
		*out = aNilPointer(a)
	case 36:
		*out = aPanic(a)
	}
}
