package programs

import (
	"context"
	"math"
)

func setUpQuant(t *trial) {
	rows := t.size("rows", 3, 256, 8000)
	width := t.size("width", 300, 4096, 4096)
	passes := t.size("passes", 1, 2, 20)

	// Each row has its own mean and spread, and so its own scales and zero point.
	activations := make([]float32, 0, rows*width)
	for range rows {
		mean := t.NormFloat64()
		spread := 0.5 + 4*t.Float64()
		for range width {
			activations = append(activations, float32(mean+spread*t.NormFloat64()))
		}
	}
	symmetricCodes := make([]uint8, rows*width)
	asymmetricCodes := make([]uint8, rows*width)
	symmetricScales := make([]float32, rows)
	asymmetricScales := make([]float32, rows)
	zeroPoints := make([]int32, rows)

	// No product is added to a float, so nothing can be fused, and all outputs agree exactly.
	a := quantArgs{
		Activations:      in(t, "activations", activations),
		SymmetricCodes:   out(t, "symmetricCodes", symmetricCodes, 0),
		AsymmetricCodes:  out(t, "asymmetricCodes", asymmetricCodes, 0),
		SymmetricScales:  out(t, "symmetricScales", symmetricScales, 0),
		AsymmetricScales: out(t, "asymmetricScales", asymmetricScales, 0),
		ZeroPoints:       out(t, "zeroPoints", zeroPoints, 0),
		Rows:             rows,
		Width:            width,
	}
	t.run = func(ctx context.Context) error { return quantRun(ctx, t.dev, a, passes) }
	t.plain = func() {
		for range passes {
			for y := range rows {
				symmetricScales[y] = quantPlainSymmetric(symmetricCodes[y*width:], activations[y*width:][:width])
			}
			for y := range rows {
				asymmetricScales[y], zeroPoints[y] = quantPlainAsymmetric(asymmetricCodes[y*width:], activations[y*width:][:width])
			}
		}
	}
}

func quantPlainSymmetric(codes []uint8, row []float32) (scale float32) {
	var largest float32
	for _, x := range row {
		if size := float32(math.Abs(float64(x))); size > largest {
			largest = size
		}
	}
	scale = max(largest/127, quantLeastScale)
	quantPlainEncode(codes, row, scale, 0)
	return scale
}

func quantPlainAsymmetric(codes []uint8, row []float32) (scale float32, zeroPoint int32) {
	least, greatest := row[0], row[0]
	for _, x := range row {
		if x < least {
			least = x
		}
		if x > greatest {
			greatest = x
		}
	}
	scale = max((greatest-least)/255, quantLeastScale)
	zeroPoint = quantRound(-128 - least/scale)
	quantPlainEncode(codes, row, scale, zeroPoint)
	return scale, zeroPoint
}

func quantPlainEncode(codes []uint8, row []float32, scale float32, zeroPoint int32) {
	codes = codes[:len(row)]
	inverse := 1 / scale
	for k, x := range row {
		code := quantRound(x*inverse) + zeroPoint
		codes[k] = uint8(min(max(code, -128), 127))
	}
}
