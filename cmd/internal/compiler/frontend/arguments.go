package frontend

import (
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/load"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

// arguments makes the argument block, and gives a pointer to it.
func (t *translator) arguments(kernel *load.Kernel, described *layout.Type) value {
	check := layout.CheckGoArguments
	if kernel.IsTwin {
		check = layout.CheckTwinArguments
	}
	if err := check(described); err != nil {
		panic(t.program.Refuse(kernel.Args.Obj().Pos(), "%v", err))
	}
	size := kernelabi.GridBytes(described.Size(), kernel.Dimensions)
	if size > layout.MaxGoArgBytes {
		panic(t.program.Refuse(kernel.Args.Obj().Pos(), "%s takes %d bytes with the sides of its grid, and the limit is %d: move large arrays into a backend.Buffer", described.Name, size, layout.MaxGoArgBytes))
	}
	block := t.newRegion(ir.Memory{Space: ir.Arguments, Name: "args", Size: int64(size)})
	t.f.Args = block.memory
	for _, leaf := range described.Leaves() {
		if leaf.Type.Name == "int" {
			t.f.Ints = append(t.f.Ints, int64(leaf.Offset))
		}
		space, isHandle := map[layout.Kind]ir.Space{layout.Buffer: ir.Buffer, layout.Slice: ir.Buffer, layout.Texture: ir.Texture}[leaf.Type.Kind]
		if isHandle {
			handle := t.newRegion(ir.Memory{Space: space, Name: leaf.Path, Size: int64(leaf.Type.Elem.Size()), At: int64(leaf.Offset)})
			block.targets[int64(leaf.Offset)] = target{region: handle}
			if leaf.IsPartOfList(kernelabi.ListElements) {
				t.lists = append(t.lists, len(t.f.Handles))
			}
			t.f.Handles = append(t.f.Handles, handle.memory)
			if leaf.IsPartOfList(kernelabi.ListStaged) {
				t.callCounts[handle] = t.newVariable("calls", t.f.Int(ir.I32, 0))
			}
		}
	}
	return t.pointerTo(block)
}

// coordinates divides the item's number by the sides of the grid, which end the argument block. None is 0 in a run that has items.
func (t *translator) coordinates(dimensions int) (coordinates []value) {
	rest := t.emit(ir.Value{Op: ir.Item, Type: ir.I64})
	for at := t.f.Args.Size - int64(dimensions-1)*kernelabi.SideBytes; at < t.f.Args.Size; at += kernelabi.SideBytes {
		side := t.argumentAt(at, ir.I64)
		t.f.Ints = append(t.f.Ints, at)
		coordinates = append(coordinates, number(t.op(ir.RemU, rest, side)))
		rest = t.op(ir.DivU, rest, side)
	}
	return append(coordinates, number(rest))
}
