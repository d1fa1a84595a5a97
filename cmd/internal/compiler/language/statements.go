package language

// want: 2 -3 1 4
func argumentsWithPadding(a *args) result {
	return result{int64(a.Two), int64(a.Nested.Tiny), number(a.Yes), int64(a.Nested.Table[a.Two] * 8)}
}

// want: 3 2 40 7
func assignments(a *args) (r result) {
	x, y := int64(a.Two), int64(3)
	x, y = y, x
	z := x + y
	z <<= 3
	k := 0
	k, r[k] = 3, x // the index is the old one
	r[1], r[2], r[k] = y, z, 6
	r[k]++
	return r
}

// want: 1 12 5 0
func ifAndSwitch(a *args) (r result) {
	if n := a.Two; n > 2 {
		r[0] = -1
	} else if a.Yes {
		r[0] = 1
	}
	switch a.Two {
	case 1, 2:
		r[1] = 2
		fallthrough
	case 3:
		r[1] += 10
	default:
		r[1] = -1
	}
	switch {
	case !a.Yes || a.Half > 1:
		r[3] = 1
	default:
		r[2] = 5
	}
	return r
}

// want: 20 7 100 190
func everyFor(a *args) (r result) {
	for k := 0; k < 5*a.Two; k += 2 {
		r[0] += int64(k)
	}
	for n := 50 * a.Two; n > 0; n /= 2 {
		r[1]++
	}
	for {
		if r[2] += 25; r[2] > 40*int64(a.Two) {
			break
		}
	}
	for k := range 10 * a.Two {
		r[3] += int64(k)
	}
	return r
}

// want: 6 210 15 0
func rangeOverArraysAndSlices(a *args) (r result) {
	array := [3]int64{1, 2, 3}
	for _, x := range array { // over a copy
		array[2] = 100
		r[0] += x
	}
	for k, word := range a.Words.Data() {
		r[1], r[2] = r[1]+int64(word), r[2]+int64(k)
	}
	for range a.Empty.Data() {
		r[3]++
	}
	return r
}

// want: 6 0 0 0
func labelsAndAnEarlyReturn(a *args) (r result) {
rows:
	for row := range 10 {
		for column := range 10 {
			switch {
			case column > row:
				continue rows
			case row > a.Two:
				break rows
			}
			r[0]++
		}
	}
	if a.Yes {
		return r
	}
	return result{}
}

type point struct {
	X, Y float32
	_    int8
}

// want: 1 0 0 1
func equalityOfArraysAndStructs(a *args) result {
	var big, other [100]int16
	big[a.Two] = 1
	zero := a.Half - a.Half
	return result{number(point{X: zero} == point{X: -zero}), number(point{Y: a.Payload} == point{Y: a.Payload}), number(big == other), number([2]int{2, 1} != [2]int{1, a.Two})}
}

// want: 5 9 1 0
func pointersToLocalsFieldsAndElements(a *args) (r result) {
	x := int64(4)
	p := &x
	*p++
	pair := struct{ left, right int64 }{1, 2}
	side := &pair.left
	if a.Yes {
		side = &pair.right
	}
	*side = 9
	return result{x, pair.right, number(&a.Words.Data()[1] == &a.Overlap.Data()[0]), number(side == nil)}
}

// want: 2 4 30 1
func slicesOfBuffersAndArrays(a *args) result {
	words := a.Words.Data()[a.Two:4]
	array := [4]int64{5, 6, 7, 8}
	array[:][1:][a.Two] = 0
	return result{int64(len(words)), int64(cap(words)), int64(words[0]), number(array[3] == 0 && a.Empty.Data() == nil)}
}

// want: 5 10 50 0
func copyAndClearWhereBuffersOverlap(a *args) result {
	words := a.Words.Data()
	n := copy(a.Overlap.Data(), words)
	clear(words[:a.Two-1])
	return result{int64(n), int64(words[1]), int64(words[5]), int64(words[0])}
}

// want: 499500 0 0 0
func aLargeLocalArray(a *args) (r result) {
	var counts [1000]int32
	for k := range counts {
		counts[(k*7+a.Two)%1000] = int32(k)
	}
	for k := range counts {
		r[0] += int64(counts[k])
	}
	return r
}

var elements = [...]struct {
	number int8
	mass   float32
}{1: {1, 1.008}, {mass: 4.0026, number: 2}}

func element(k int) *float32 { return &elements[k].mass }

// want: 2 4002 3 0
func tables(a *args) result {
	return result{int64(elements[a.Two].number), int64(*element(a.Two) * 1000), int64(len(elements)), int64(elements[a.Two-2].number)}
}

// want: 30 6 0 0
func aPointerOrSliceThatStartsAsNil(a *args) (r result) {
	words := a.Words.Data()
	var nearest *uint32
	var walked struct{ last []uint32 }
	for k := range words {
		if nearest == nil || words[k]^30 < *nearest^30 {
			nearest = &words[k]
		}
		r[1] = int64(len(walked.last)) + 1
		walked.last = words[:k+1]
	}
	r[0] = int64(*nearest)
	return r
}

// want: 3 1 0 0
func rangeDoesNotEvaluateAnArrayForItsKeys(a *args) (r result) {
	var none *[3]int
	for k := range *none {
		r[0] += int64(k)
	}
	var rows [1][2]int
	for k := range rows[a.Two] {
		r[1] += int64(k)
	}
	return r
}
