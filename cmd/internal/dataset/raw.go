package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/files/count"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// AnyLength in a Raw's shape stands for the length that the file's size gives.
const AnyLength = math.MaxUint64

// Raw says how to read a raw dump: a file that has elements in C order, and nothing else.
type Raw struct {
	// Type is nil if no file is to be read so.
	Type *npy.DType
	// Shape is nil for one axis, or for that of the array which the dump is compared with: see TakeShape.
	Shape npy.Shape
	// Option is how the user gives the Type, for messages.
	Option string
}

func (r Raw) formsRead() string {
	return "diff reads .npy, .npz, .safetensors, folders of .npy and photon text, and with " + r.Option + " raw dumps"
}

// ParseShape reads lengths such as "2,3", "(2, 3)" or "2x3". One of them may be -1, for AnyLength.
func ParseShape(text string) (npy.Shape, error) {
	shape := npy.Shape{}
	for field := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune("()[], xX×", c) }) {
		length, err := count.Parse(field)
		if field == "-1" && !slices.Contains(shape, AnyLength) {
			length, err = AnyLength, nil
		}
		if err != nil || len(shape) == npy.MaxAxes {
			return nil, inputerr.Errorf("%.60q is not up to %d lengths such as 2,3,4, of which one may be -1", text, npy.MaxAxes)
		}
		shape = append(shape, length)
	}
	return shape, nil
}

// isNamedAsDump reports whether a file's name outweighs its first bytes, which in a dump could be any.
func isNamedAsDump(path string) bool {
	return hasExtension(path, ".bin") || hasExtension(path, ".raw") || hasExtension(path, ".dat")
}

func (r Raw) read(input *inputfile.File) (*File, error) {
	if err := spoolUnlessEmpty(input); err != nil {
		return nil, err
	}
	size := uint64(input.Size())
	elements := size / uint64(r.Type.Size)
	if size%uint64(r.Type.Size) != 0 {
		return nil, inputerr.Errorf("%s: its %d bytes are not a whole number of %s, of %d bytes each", input.Name, size, r.Type, r.Type.Size)
	}
	shape, fits := npy.Shape{elements}, true
	if r.Shape != nil {
		shape, fits = fitted(r.Shape, elements)
	}
	if !fits {
		asGiven := strings.ReplaceAll(r.Shape.String(), fmt.Sprint(uint64(AnyLength)), "-1")
		return nil, inputerr.Errorf("%s: shape: it holds %d of %s, which do not fill %s", input.Name, elements, r.Type, asGiven)
	}
	f := newFile(input, npy.InCOrder(r.Type, shape))
	f.IsRaw, f.lacksShape = true, r.Shape == nil
	return f, nil
}

// fitted puts a number in the place of AnyLength, and reports whether the shape then has so many elements.
func fitted(shape npy.Shape, elements uint64) (npy.Shape, bool) {
	shape = slices.Clone(shape)
	if axis := slices.Index(shape, AnyLength); axis >= 0 {
		shape[axis] = 1
		shape[axis] = elements / max(shape.Count(), 1)
	}
	return shape, shape.Count() == elements
}

// TakeShape gives a raw dump that was given no shape the axes of another array, if they fit.
// The first may differ, and against photons with steps the dump may be one step.
func (f *File) TakeShape(other *File) {
	if !f.lacksShape || other.lacksShape {
		return
	}
	axes := slices.Clone(other.Shape)
	if _, hasSteps := other.Steps(); hasSteps && f.Shape.Count() == axes[0]*PhotonWords {
		axes = slices.Delete(axes, 1, 2)
	}
	if len(axes) > 0 {
		axes[0] = AnyLength
	}
	if shape, fits := fitted(axes, f.Shape.Count()); fits {
		f.Shape, f.storage.Shape = shape, shape
	}
}
