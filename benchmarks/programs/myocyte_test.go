package programs

import (
	"context"
	"math"
)

func setUpMyocyte(t *trial) {
	n := t.size("cells", 8, 64, 1<<18)
	duration := float32(t.size("duration", 2, 10, 10))

	// Every shock is well past the threshold of about −60 mV, near which a cell's fate would hang on rounding.
	around := func(usual float32) float32 { return usual * (0.75 + 0.5*t.Float32()) }
	cells := values(n, func() myocyteCell {
		return myocyteCell{
			Sodium:    around(4),
			Calcium:   around(0.09),
			Delayed:   around(0.8),
			Rectifier: around(0.35),
			Shock:     -50 + 10*t.Float32(),
		}
	})
	final := make([]float32, myocyteVariables*n)
	tries := make([]int32, n)

	a := myocyteArgs{
		Cells:    in(t, "parameters", cells),
		Final:    out(t, "final", final, 3e-6),
		Tries:    out(t, "tries", tries, 0.05), // rounding decides some of the rejections, the more so where Go fuses
		Duration: duration,
	}
	t.run = func(ctx context.Context) error { return myocyteSimulate(ctx, t.dev, a) }
	t.plain = func() {
		for i, cell := range cells {
			var y myocyteState
			y, tries[i] = myocytePlain(cell, duration)
			for k, value := range y {
				final[k*n+i] = value
			}
		}
	}
}

// myocytePlain and the functions below it are those of the kernel, with package math in place of kmath.
func myocytePlain(cell myocyteCell, duration float32) (y myocyteState, tries int32) {
	y = myocyteStart(cell)
	step := float32(myocyteFirstStep)
	for left := duration; left > 0; tries++ {
		step = min(step, left)
		next, misfit := myocytePlainTry(cell, y, step)
		if misfit <= 1 {
			y = next
			left -= step
		}
		step *= myocytePlainGrowth(misfit)
	}
	return y, tries
}

func myocyteExp(x float32) float32 { return float32(math.Exp(float64(x))) }
func myocyteAbs(x float32) float32 { return float32(math.Abs(float64(x))) }

func myocytePlainRamp(x float32) float32 {
	if myocyteAbs(x) < 0.1 {
		return 1 + x*(0.5+x*(1.0/12))
	}
	return x / (1 - myocyteExp(-x))
}

func myocytePlainRate(scale, above, below, v float32) float32 {
	return scale * myocyteExp(above*v) / (1 + myocyteExp(below*v))
}

func myocytePlainSlopes(cell myocyteCell, y myocyteState) (slopes myocyteState) {
	v, m := y[myocyteVoltage], y[myocyteM]

	sodium := (cell.Sodium*m*m*m*y[myocyteH]*y[myocyteJ] + 0.003) * (v - 50)
	reversal := -82.3 - 13.0287*float32(math.Log(1e-6*float64(y[myocyteCalcium])))
	calcium := cell.Calcium * y[myocyteD] * y[myocyteF] * (v - reversal)
	delayed := cell.Delayed * y[myocyteX] * (myocyteExp(0.04*(v+77)) - 1) / myocyteExp(0.04*(v+35))
	block := myocyteExp(0.04 * (v + 53))
	inward := 4 * (myocyteExp(0.04*(v+85)) - 1) / (block*block + block)
	rectifier := cell.Rectifier * (inward + 5*myocytePlainRamp(0.04*(v+23)))

	slopes[myocyteVoltage] = -(sodium + calcium + delayed + rectifier)
	slopes[myocyteCalcium] = -0.1*calcium + 0.07*(0.1-y[myocyteCalcium])
	slopes[myocyteM] = myocyteGate(m, 10*myocytePlainRamp(0.1*(v+47)), 40*myocyteExp(-0.056*(v+72)))
	slopes[myocyteH] = myocyteGate(y[myocyteH], 0.126*myocyteExp(-0.25*(v+77)), 1.7/(1+myocyteExp(-0.082*(v+22.5))))
	slopes[myocyteJ] = myocyteGate(y[myocyteJ], myocytePlainRate(0.055, -0.25, -0.2, v+78), 0.3/(1+myocyteExp(-0.1*(v+32))))
	slopes[myocyteD] = myocyteGate(y[myocyteD], myocytePlainRate(0.095, -0.01, -0.072, v-5), myocytePlainRate(0.07, -0.017, 0.05, v+44))
	slopes[myocyteF] = myocyteGate(y[myocyteF], myocytePlainRate(0.012, -0.008, 0.15, v+28), myocytePlainRate(0.0065, -0.02, -0.2, v+30))
	slopes[myocyteX] = myocyteGate(y[myocyteX], myocytePlainRate(0.0005, 0.083, 0.057, v+50), myocytePlainRate(0.0013, -0.06, -0.04, v+20))
	return slopes
}

func myocytePlainTry(cell myocyteCell, y myocyteState, step float32) (next myocyteState, misfit float32) {
	var slopes [myocyteStages]myocyteState
	for stage := range myocyteStages {
		probe := y
		for earlier := range stage {
			weight := step * myocyteStageWeights[stage][earlier]
			for k := range probe {
				probe[k] += weight * slopes[earlier][k]
			}
		}
		slopes[stage] = myocytePlainSlopes(cell, probe)
	}
	for k := range y {
		var slope, slopeError float32
		for stage := range myocyteStages {
			slope += myocyteResultWeights[stage] * slopes[stage][k]
			slopeError += myocyteErrorWeights[stage] * slopes[stage][k]
		}
		next[k] = y[k] + step*slope
		relative := step * slopeError / (myocyteTolerance * (1 + myocyteAbs(y[k])))
		misfit += relative * relative
	}
	return next, misfit / myocyteVariables
}

func myocytePlainGrowth(misfit float32) float32 {
	if growth := 0.9 * float32(math.Pow(float64(misfit), -0.1)); growth > 0.2 {
		return min(growth, 4)
	}
	return 0.2
}
