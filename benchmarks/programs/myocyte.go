// myocyte follows many independent heart cells through the start of a beat. Each obeys Beeler and Reuter's
// model of 1977, which has eight variables, with conductances of its own. It is integrated by Fehlberg's
// embedded Runge-Kutta method of orders 4 and 5, whose step adapts to the error.
//
// Times are in ms, voltages in mV, currents in µA/cm² and concentrations in µM.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
)

// These index a cell's state. A gate is the open fraction of some part of a channel.
const (
	myocyteVoltage = iota
	myocyteCalcium
	myocyteM // the gates of the fast sodium current
	myocyteH
	myocyteJ
	myocyteD // the gates of the slow calcium current
	myocyteF
	myocyteX // the gate of the delayed potassium current
	myocyteVariables
)

type myocyteState [myocyteVariables]float32

// myocyteCell is what differs between cells.
type myocyteCell struct {
	Sodium, Calcium, Delayed, Rectifier float32 // the strengths of the four currents
	Shock                               float32 // the voltage to which the stimulus has raised the cell
}

const (
	myocyteStages    = 6
	myocyteFirstStep = 0.01
	myocyteTolerance = 1e-5 // of a step's error in a variable y, over 1 + |y|
)

// Fehlberg's coefficients: of the earlier slopes in each stage, of all in the result of order 5,
// and of all in its difference from that of order 4.
var (
	myocyteStageWeights = [myocyteStages][myocyteStages - 1]float32{
		{},
		{1.0 / 4},
		{3.0 / 32, 9.0 / 32},
		{1932.0 / 2197, -7200.0 / 2197, 7296.0 / 2197},
		{439.0 / 216, -8, 3680.0 / 513, -845.0 / 4104},
		{-8.0 / 27, 2, -3544.0 / 2565, 1859.0 / 4104, -11.0 / 40},
	}
	myocyteResultWeights = [myocyteStages]float32{16.0 / 135, 0, 6656.0 / 12825, 28561.0 / 56430, -9.0 / 50, 2.0 / 55}
	myocyteErrorWeights  = [myocyteStages]float32{1.0 / 360, 0, -128.0 / 4275, -2197.0 / 75240, 1.0 / 50, 2.0 / 55}
)

// myocyteStart is the state of a resting cell that has just had its shock.
func myocyteStart(cell myocyteCell) myocyteState {
	return myocyteState{
		myocyteVoltage: cell.Shock,
		myocyteCalcium: 0.18,
		myocyteM:       0.011,
		myocyteH:       0.988,
		myocyteJ:       0.975,
		myocyteD:       0.003,
		myocyteF:       0.994,
		myocyteX:       0.006,
	}
}

// myocyteRamp is x/(1 − e^−x). Near 0, where that loses its digits, it takes the series.
func myocyteRamp(x float32) float32 {
	if kmath.Abs(x) < 0.1 {
		return 1 + x*(0.5+x*(1.0/12))
	}
	return x / (1 - kmath.Exp(-x))
}

// myocyteRate is the form that most of the gates' rates have.
func myocyteRate(scale, above, below, v float32) float32 {
	return scale * kmath.Exp(above*v) / (1 + kmath.Exp(below*v))
}

// myocyteGate is the slope of a gate that opens and closes at the given rates.
func myocyteGate(gate, opening, closing float32) float32 { return opening*(1-gate) - closing*gate }

// myocyteSlopes is the model: the derivative in time of each variable.
func myocyteSlopes(cell myocyteCell, y myocyteState) (slopes myocyteState) {
	v, m := y[myocyteVoltage], y[myocyteM]

	sodium := (cell.Sodium*m*m*m*y[myocyteH]*y[myocyteJ] + 0.003) * (v - 50)
	reversal := -82.3 - 13.0287*kmath.Log(1e-6*y[myocyteCalcium])
	calcium := cell.Calcium * y[myocyteD] * y[myocyteF] * (v - reversal)
	delayed := cell.Delayed * y[myocyteX] * (kmath.Exp(0.04*(v+77)) - 1) / kmath.Exp(0.04*(v+35))
	block := kmath.Exp(0.04 * (v + 53))
	inward := 4 * (kmath.Exp(0.04*(v+85)) - 1) / (block*block + block)
	rectifier := cell.Rectifier * (inward + 5*myocyteRamp(0.04*(v+23)))

	slopes[myocyteVoltage] = -(sodium + calcium + delayed + rectifier) // over a capacitance of 1 µF/cm²
	slopes[myocyteCalcium] = -0.1*calcium + 0.07*(0.1-y[myocyteCalcium])
	slopes[myocyteM] = myocyteGate(m, 10*myocyteRamp(0.1*(v+47)), 40*kmath.Exp(-0.056*(v+72)))
	slopes[myocyteH] = myocyteGate(y[myocyteH], 0.126*kmath.Exp(-0.25*(v+77)), 1.7/(1+kmath.Exp(-0.082*(v+22.5))))
	slopes[myocyteJ] = myocyteGate(y[myocyteJ], myocyteRate(0.055, -0.25, -0.2, v+78), 0.3/(1+kmath.Exp(-0.1*(v+32))))
	slopes[myocyteD] = myocyteGate(y[myocyteD], myocyteRate(0.095, -0.01, -0.072, v-5), myocyteRate(0.07, -0.017, 0.05, v+44))
	slopes[myocyteF] = myocyteGate(y[myocyteF], myocyteRate(0.012, -0.008, 0.15, v+28), myocyteRate(0.0065, -0.02, -0.2, v+30))
	slopes[myocyteX] = myocyteGate(y[myocyteX], myocyteRate(0.0005, 0.083, 0.057, v+50), myocyteRate(0.0013, -0.06, -0.04, v+20))
	return slopes
}

// myocyteTry takes one step from y. misfit is the mean square of the variables' errors, in tolerances.
func myocyteTry(cell myocyteCell, y myocyteState, step float32) (next myocyteState, misfit float32) {
	var slopes [myocyteStages]myocyteState
	for stage := range myocyteStages {
		probe := y
		for earlier := range stage {
			weight := step * myocyteStageWeights[stage][earlier]
			for k := range probe {
				probe[k] += weight * slopes[earlier][k]
			}
		}
		slopes[stage] = myocyteSlopes(cell, probe)
	}
	for k := range y {
		var slope, slopeError float32
		for stage := range myocyteStages {
			slope += myocyteResultWeights[stage] * slopes[stage][k]
			slopeError += myocyteErrorWeights[stage] * slopes[stage][k]
		}
		next[k] = y[k] + step*slope
		relative := step * slopeError / (myocyteTolerance * (1 + kmath.Abs(y[k])))
		misfit += relative * relative
	}
	return next, misfit / myocyteVariables
}

// myocyteGrowth is the factor for the next step. The error goes with the step's fifth power, and so the misfit with its tenth.
func myocyteGrowth(misfit float32) float32 {
	if growth := 0.9 * kmath.Pow(misfit, -0.1); growth > 0.2 {
		return min(growth, 4)
	}
	return 0.2 // also for the NaN of a step that was far too long
}

type myocyteArgs struct {
	Cells    backend.Buffer[myocyteCell]
	Final    backend.Buffer[float32] // each variable in turn, for all cells
	Tries    backend.Buffer[int32]   // each cell's steps, with those that it rejected
	Duration float32
}

// myocyteIntegrate follows one cell from its shock to the end.
//
//lockstep:kernel
func myocyteIntegrate(i int, a *myocyteArgs) {
	cell := a.Cells.Data()[i]
	y := myocyteStart(cell)
	step := float32(myocyteFirstStep)
	var tries int32
	for left := a.Duration; left > 0; tries++ {
		step = min(step, left)
		next, misfit := myocyteTry(cell, y, step)
		if misfit <= 1 {
			y = next
			left -= step
		}
		step *= myocyteGrowth(misfit)
	}
	for k, value := range y {
		a.Final.Data()[k*a.Cells.Len()+i] = value
	}
	a.Tries.Data()[i] = tries
}

// myocyteSimulate integrates all the cells.
func myocyteSimulate(ctx context.Context, dev backend.Device, a myocyteArgs) error {
	return myocyteIntegrateKernel.Run(ctx, dev, a.Cells.Len(), a)
}
