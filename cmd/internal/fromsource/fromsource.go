// Package fromsource describes types for the generators, which know them from source.
// It stands apart from package layout so that no program which runs kernels links go/types.
package fromsource

import (
	"go/types"

	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

// Describe is layout.Of for t.
func Describe(t types.Type) *layout.Type { return describe(t, false) }

func describe(t types.Type, inBuffer bool) *layout.Type {
	out := &layout.Type{}
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		out.Name, out.Package = named.Obj().Name(), named.Obj().Pkg().Path()
		if kind, ok := layout.Handle(out.Package, out.Name); ok {
			out.Kind = kind
			if !inBuffer { // refused there, and may be recursive
				out.Elem = describe(named.TypeArgs().At(0), true)
			}
			return out
		}
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return layout.Basic(types.Typ[t.Kind()].String())
	case *types.Array:
		return &layout.Type{Kind: layout.Array, Len: int(t.Len()), Elem: describe(t.Elem(), inBuffer)}
	case *types.Struct:
		out.Kind = layout.Struct
		for f := range t.Fields() {
			out.Fields = append(out.Fields, layout.Field{Name: f.Name(), Type: describe(f.Type(), inBuffer)})
		}
		return out
	case *types.Pointer:
		return layout.Basic("pointer")
	case *types.Slice:
		slice := &layout.Type{Kind: layout.Slice, Name: "slice"}
		if !inBuffer {
			slice.Elem = describe(t.Elem(), true)
		}
		return slice
	default:
		return layout.Basic(t.String())
	}
}
