package storch

import (
	"github.com/lockstep/lockstep/kmath"
)

// PlanckTable gives the texels from which Opticks draws the wavelength of a torch that has
// none: the inverse distribution of a black body at 6500 K, from 80 to 800 nm. The texture
// is one row high, with the linear filter, normalized coordinates and wrap.
func PlanckTable() []float32 {
	const (
		width             = 4096
		shortest, longest = 80, 800
		spacing           = float64(longest-shortest) / (width - 1)
	)
	wavelength := func(i int) float64 { return shortest + float64(float64(i)*spacing) }
	var area [width]float64 // up to each wavelength, by trapezoids
	left := radiance(wavelength(0))
	for i := 1; i < width; i++ {
		right := radiance(wavelength(i))
		area[i], left = area[i-1]+left+right, right
	}
	table, above := make([]float32, width), 1
	for j := range table {
		wanted := float64(area[width-1] * float64(j) / width)
		for area[above] < wanted {
			above++
		}
		f := (wanted - area[above-1]) / (area[above] - area[above-1])
		table[j] = float32(wavelength(above-1) + float64(f*spacing))
	}
	return table
}

// radiance is Planck's law but for a factor, with the constants that Opticks has.
func radiance(nanometres float64) float64 {
	const planck, light, boltzmann, kelvin = 6.62606957e-34, 299792458, 1.3806488e-23, 6500
	metres := nanometres * 1e-9
	return kmath.Pow(metres, -5) / kmath.Expm1(planck*light/(boltzmann*kelvin)/metres)
}
