package layout

import (
	"cmp"
	"regexp"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// CUDA allows 4096 bytes of parameters, and the item range takes 16.
const maxArgBytes = 4096 - 16

// CheckKernel says what keeps name and t from defining a kernel.
func CheckKernel(name string, t *Type) error {
	if ok, _ := regexp.MatchString(`^[A-Za-z][A-Za-z0-9_]*$`, name); !ok {
		return inputerr.Errorf("the kernel name %q must be a C identifier", name)
	}
	if t.Kind != Struct {
		return inputerr.Errorf("the arguments must be a struct")
	}
	if _, err := checkFields(t, cmp.Or(t.Name, "args"), true); err != nil {
		return err
	}
	if err := checkSized(t, cmp.Or(t.Name, "args")); err != nil {
		return err
	}
	if t.Size() > maxArgBytes {
		return inputerr.Errorf("%s takes %d bytes and CUDA allows %d: move large arrays into a backend.Buffer", t.Name, t.Size(), maxArgBytes)
	}
	return nil
}

// checkSized refuses the types that only kernels written in Go take.
func checkSized(t *Type, path string) error {
	switch t.Kind {
	case Native:
		return inputerr.Errorf("%s is of kind %s, which a kernel in CUDA C++ cannot take: %s", path, t.Name, advice(t.Name))
	case Array:
		return checkSized(t.Elem, path+"[0]")
	case Buffer:
		return checkSized(t.Elem, path+"[i]")
	}
	for _, f := range t.Fields {
		if err := checkSized(f.Type, path+"."+f.Name); err != nil {
			return err
		}
	}
	return nil
}

// CheckElement says what keeps t from being the element of a buffer.
func CheckElement(t *Type) error { return check(t, cmp.Or(t.Name, "the element"), false) }

func check(t *Type, path string, inArgs bool) error {
	if t.IsCollection() {
		return inputerr.Errorf("%s is a tally or a list, which can only be among the arguments of a kernel that is written in Go for every device", path)
	}
	switch t.Kind {
	case Scalar, Native:
		return nil
	case Array:
		if t.Len == 0 {
			return inputerr.Errorf("%s is an empty array: remove it", path)
		}
		return check(t.Elem, path+"[0]", inArgs)
	case Buffer, Texture:
		if !inArgs {
			return inputerr.Errorf("%s is a buffer or texture inside a buffer: make it an argument of its own", path)
		}
		return check(t.Elem, path+"[i]", false)
	case Struct:
		end, err := checkFields(t, path, inArgs)
		if gap := t.Size() - end; err == nil && gap > 0 {
			return inputerr.Errorf("%s ends in %d bytes of hidden padding: add a last field `_ [%d]byte`", path, gap, gap)
		}
		return err
	}
	return inputerr.Errorf("%s is of kind %s, which a kernel cannot take: %s", path, t.Name, advice(t.Name))
}

func checkFields(t *Type, path string, inArgs bool) (end int, err error) {
	if len(t.Fields) == 0 {
		return 0, inputerr.Errorf("%s has no fields: add one", path)
	}
	for _, f := range t.Fields {
		if err := check(f.Type, path+"."+f.Name, inArgs); err != nil {
			return 0, err
		}
		if gap := padding(end, f.Type.Align()); gap > 0 {
			return 0, inputerr.Errorf("%s.%s follows %d bytes of hidden padding: put wider fields first, or add `_ [%d]byte` before it", path, f.Name, gap, gap)
		}
		end += f.Type.Size()
	}
	return end, nil
}

func advice(kind string) string {
	switch kind {
	case "int":
		return "use int32 or int64"
	case "uint", "uintptr":
		return "use uint32 or uint64"
	case "bool":
		return "use uint32"
	case "pointer", "slice", "string", "unsafe.Pointer":
		return "put the data in a backend.Buffer"
	}
	return "use numbers, arrays, structs, backend.Buffer or backend.Texture"
}

// MaxGoArgBytes is the room for the arguments of a kernel written in Go, whose hidden argument takes 16 bytes more.
const MaxGoArgBytes = maxArgBytes - 16

// CheckGoArguments says what keeps the struct t from being the arguments of a kernel written in Go.
func CheckGoArguments(t *Type) error { return checkGoArguments(t, false) }

// CheckTwinArguments is CheckGoArguments for a kernel that has no PTX, and so may take slices.
func CheckTwinArguments(t *Type) error { return checkGoArguments(t, true) }

func checkGoArguments(t *Type, takesSlices bool) error {
	if err := checkGoArgument(t, t.Name, takesSlices); err != nil {
		return err
	}
	if t.Size() > MaxGoArgBytes {
		return inputerr.Errorf("%s takes %d bytes and the limit is %d: move large arrays into a backend.Buffer", t.Name, t.Size(), MaxGoArgBytes)
	}
	return nil
}

func checkGoArgument(t *Type, path string, takesSlices bool) error {
	switch t.Kind {
	case Array:
		return checkGoArgument(t.Elem, path+"[0]", takesSlices)
	case Slice:
		if takesSlices {
			return check(t.Elem, path+"[i]", false)
		}
	case Struct:
		if t.IsCollection() && takesSlices {
			break
		}
		if t.isList() { // one message, by its own name
			return check(t.Fields[0].Type, path, true)
		}
		for _, f := range t.Fields {
			if err := checkGoArgument(f.Type, path+"."+f.Name, takesSlices); err != nil {
				return err
			}
		}
		return nil
	}
	return check(t, path, true)
}
