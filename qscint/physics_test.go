package qscint_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/event"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/qscint"
	"github.com/lockstep/lockstep/sphoton"
)

// These use no recorded result. The seeds are fixed, and a right source would fail a test once in a thousand seeds.

const (
	photons       = 100000
	peak, width   = 430.0, 15.0 // nm
	stepLength    = 3
	particleSpeed = 200
)

func spectrumCDF(wavelength float64) float64 { return 1 / (1 + math.Exp((peak-wavelength)/width)) }

// spectrum is the table of a logistic distribution, whose tails are long.
func spectrum(hdFactor int) *qscint.Table {
	var values []float32
	edge := 1 / float64(max(hdFactor, 10))
	for _, row := range [][2]float64{{0, 1}, {0, edge}, {1 - edge, edge}} {
		for i := range qscint.TableWidth {
			u := row[0] + row[1]*(float64(i)+0.5)/qscint.TableWidth
			values = append(values, float32(peak+width*math.Log(u/(1-u))))
		}
	}
	return Must(qscint.NewTable(values, hdFactor))
}

func step(charge, decayTime float32) qscint.Genstep {
	return qscint.Genstep{
		Gentype: qscint.Gentype, NumPhoton: photons, Pos: [3]float32{10, 20, 30}, Time: 7,
		Delta: [3]float32{1, 2, -2}, Length: stepLength, Charge: charge, Speed: particleSpeed, DecayTime: decayTime,
	}
}

func eachProgram(t *testing.T, g qscint.Genstep, table *qscint.Table, test func(t *testing.T, light []sphoton.Photon)) {
	for _, program := range []event.Program{event.Simphony, event.Opticks} {
		t.Run(program.String(), func(t *testing.T) {
			e := Must(event.New(Open(t, "cpu"), []event.Genstep{event.FromScintillation(g)}, event.Setup{Program: program, Emission: table}))
			defer e.Close()
			test(t, Must(e.Generate(t.Context(), event.Options{Seed: 1})).Photons)
		})
	}
}

// isUniform is the Kolmogorov-Smirnov test against [0, 1].
func isUniform(t *testing.T, name string, light []sphoton.Photon, value func(sphoton.Photon) float64) {
	t.Helper()
	var values []float64
	for _, p := range light {
		values = append(values, value(p))
	}
	slices.Sort(values)
	n, gap := float64(len(values)), 0.0
	for i, v := range values {
		gap = max(gap, math.Abs(v-(float64(i)+0.5)/n))
	}
	if !(gap*math.Sqrt(n) < 1.95) {
		t.Errorf("%s is not distributed as it should be: D = %.3g over %v photons", name, gap, n)
	}
}

func dot(a, b [3]float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func turns(y, x float64) float64 { return math.Atan2(y, x)/(2*math.Pi) + 0.5 }

func TestTheLightIsIsotropic(t *testing.T) {
	eachProgram(t, step(1, 5), spectrum(20), func(t *testing.T, light []sphoton.Photon) {
		for _, axis := range [][3]float32{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1.0 / 3, 2.0 / 3, -2.0 / 3}} {
			isUniform(t, "a cosine", light, func(p sphoton.Photon) float64 { return (dot(p.Mom, axis) + 1) / 2 })
		}
		isUniform(t, "the azimuth", light, func(p sphoton.Photon) float64 { return turns(float64(p.Mom[1]), float64(p.Mom[0])) })
	})
}

func TestThePolarisationIsTransverseAndHasNoPreferredAngle(t *testing.T) {
	eachProgram(t, step(1, 5), spectrum(20), func(t *testing.T, light []sphoton.Photon) {
		for i, p := range light {
			if off := max(math.Abs(dot(p.Mom, p.Pol)), math.Abs(dot(p.Mom, p.Mom)-1), math.Abs(dot(p.Pol, p.Pol)-1)); !(off < 5e-6) {
				t.Fatalf("photon %d has mom %v and pol %v", i, p.Mom, p.Pol)
			}
		}
		isUniform(t, "the angle about mom", light, func(p sphoton.Photon) float64 {
			return turns(dot(p.Pol, [3]float32{0, -p.Mom[2], p.Mom[1]}), float64(p.Pol[0]))
		})
	})
}

func TestTimesDecayFromWhenTheParticlePasses(t *testing.T) {
	for _, decayTime := range []float32{0.9, 76} {
		g := step(-1, decayTime)
		eachProgram(t, g, spectrum(20), func(t *testing.T, light []sphoton.Photon) {
			fraction := func(p sphoton.Photon) float64 { return float64((p.Pos[1] - g.Pos[1]) / g.Delta[1]) }
			isUniform(t, "the place along the step", light, fraction)
			isUniform(t, "the delay", light, func(p sphoton.Photon) float64 {
				passing := float64(g.Time) + fraction(p)*stepLength/particleSpeed
				return math.Exp((passing - float64(p.Time)) / float64(decayTime))
			})
		})
	}
}

func TestANeutralParticleShinesAtTheEndOfItsStep(t *testing.T) {
	eachProgram(t, step(0, 0), spectrum(20), func(t *testing.T, light []sphoton.Photon) {
		for _, p := range light {
			if p.Pos != [3]float32{11, 22, 28} || math.Abs(float64(p.Time)-7.015) > 1e-6 {
				t.Fatalf("a photon starts at %v, at time %v", p.Pos, p.Time)
			}
		}
	})
}

func TestWavelengthsFollowTheTable(t *testing.T) {
	for _, hdFactor := range []int{0, 10, 20} {
		eachProgram(t, step(1, 5), spectrum(hdFactor), func(t *testing.T, light []sphoton.Photon) {
			share := func(p sphoton.Photon) float64 { return spectrumCDF(float64(p.Wavelength)) }
			isUniform(t, "the wavelength", light, share)
			// Each tail has a row of its own, and too little light for the test above.
			const tail = 0.04
			blue := slices.DeleteFunc(slices.Clone(light), func(p sphoton.Photon) bool { return share(p) > tail })
			red := slices.DeleteFunc(slices.Clone(light), func(p sphoton.Photon) bool { return share(p) < 1-tail })
			isUniform(t, "the blue tail", blue, func(p sphoton.Photon) float64 { return share(p) / tail })
			isUniform(t, "the red tail", red, func(p sphoton.Photon) float64 { return (1 - share(p)) / tail })
		})
	}
}
