// Package storch is the torch photon source of Opticks and Simphony. On any
// device it gives the same bits as Simphony's generator in a plain CUDA kernel, built
// with nvcc's default flags. Package event has the bits of the simulations. Units are mm, ns and nm.
package storch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// Shape is the form of a source, numbered as in a genstep.
type Shape uint32

// The shapes.
const (
	Disc            Shape = 1 + iota // a beam along Mom, uniform in radius and not in area
	Line                             // a beam along Mom from a line of half-length Radius
	Point                            // a beam along Mom from Pos
	Circle                           // radial rays in the xz plane, inward if Radius < 0
	Rectangle                        // inward rays in the xz plane: Azimuth spans x and Zenith z
	SphereMarsaglia                  // as Sphere, sampled by rejection
	Sphere                           // radial rays about the origin, not Pos; inward if Radius < 0
)

var shapeNames = []string{"disc", "line", "point", "circle", "rectangle", "sphere_marsaglia", "sphere"}

func (s Shape) known() bool { return Disc <= s && s <= Sphere }

// String is the shape's name in a config.
func (s Shape) String() string {
	if !s.known() {
		return fmt.Sprintf("Shape(%d)", uint32(s))
	}
	return shapeNames[s-1]
}

// ParseShape reads a shape's name, in any letter case.
func ParseShape(name string) (Shape, error) {
	i := slices.Index(shapeNames, strings.ToLower(strings.TrimSpace(name)))
	if i < 0 {
		return 0, inputerr.Errorf("%.40q is not a shape: use %s", name, strings.Join(shapeNames, ", "))
	}
	return Shape(i + 1), nil
}

// Source describes a torch.
type Source struct {
	Shape Shape
	// NumPhoton is the number of photons in an event. A line, circle or
	// rectangle spreads that many evenly; the other shapes take any photon id.
	NumPhoton uint64
	Pos       [3]float32
	Time      float32
	// Mom is the beam's direction. It is normalised unless its length is already
	// within 5e-6 of 1, so that a genstep's bits are kept.
	Mom        [3]float32
	Wavelength float32
	// Zenith is the range of the radius, or for a sphere of (1 - cos θ)/2, from 0 to 1.
	Zenith [2]float32
	// Azimuth is the range of the angle, in turns.
	Azimuth [2]float32
	Radius  float32
	// Distance is a sphere's angle of polarisation, in turns.
	Distance float32
}

// DefaultSource is Simphony's default: 100 photons from a disc.
func DefaultSource() Source { return NewConfig().Source }
