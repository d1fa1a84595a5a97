package layout

import "reflect"

// Of describes T.
func Of[T any]() *Type { return OfType(reflect.TypeFor[T]()) }

// OfType describes a type that is known only at run time.
func OfType(t reflect.Type) *Type { return describe(t, false) }

func describe(t reflect.Type, inBuffer bool) *Type {
	out := &Type{GoSize: int(t.Size())}
	switch t.Kind() {
	case reflect.Array:
		out.Kind, out.Len, out.Elem = Array, t.Len(), describe(t.Elem(), inBuffer)
	case reflect.Struct:
		if kind, ok := Handle(t.PkgPath(), t.Name()); ok {
			out.Kind = kind
			if !inBuffer { // refused there, and may be recursive
				// The first field of either handle is a [0]*T.
				out.Elem = describe(t.Field(0).Type.Elem().Elem(), true)
			}
			break
		}
		out.Kind, out.Name, out.Package = Struct, t.Name(), t.PkgPath()
		for f := range t.Fields() {
			out.Fields = append(out.Fields, Field{f.Name, describe(f.Type, inBuffer), int(f.Offset)})
		}
	case reflect.Slice:
		out.Kind, out.Name = Slice, "slice"
		if !inBuffer {
			out.Elem = describe(t.Elem(), true)
		}
	case reflect.Pointer:
		return Basic("pointer")
	default:
		return Basic(t.Kind().String())
	}
	return out
}
