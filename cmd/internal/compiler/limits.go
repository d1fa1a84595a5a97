package compiler

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler/frontend"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/load"
	"github.com/lockstep/lockstep/cmd/internal/compiler/passes"
)

// checkLocals limits the variables that are left in memory, which a GPU sets aside for each of its threads.
func checkLocals(program *load.Program, kernel *load.Kernel, f *ir.Func) error {
	locals, total := slices.Concat(f.Used(ir.Local), f.Used(ir.Private)), int64(0)
	for _, local := range locals {
		total += local.Size
	}
	if total <= frontend.MaxLocalBytes {
		return nil
	}
	return program.Refuse(kernel.Function.Pos(),
		"the variables of %s take %d bytes with their copies, and the limit is %d; the largest is %s, at %v: put it in a backend.Buffer, or use pointers and slices rather than copies",
		kernel.Name, total, frontend.MaxLocalBytes, largest(locals).Name, largest(locals).Pos)
}

// checkShared limits the variables that a GPU keeps in a block's shared memory.
func checkShared(program *load.Program, kernel *load.Kernel, f *ir.Func) error {
	total := passes.SharedBytes(f)
	if total <= frontend.MaxSharedBytes {
		return nil
	}
	variable := largest(f.Used(ir.Shared))
	return program.Refuse(kernel.Function.Pos(),
		"the variables that the calls of Together share in %s take %d bytes, and the limit is %d; the largest is %s, at %v: make it smaller, or if each t uses only its own element, make t its first index everywhere, and do not use it outside the calls",
		kernel.Name, total, frontend.MaxSharedBytes, variable.Name, variable.Pos)
}

func largest(variables []*ir.Memory) *ir.Memory {
	return slices.MaxFunc(variables, func(a, b *ir.Memory) int { return cmp.Compare(a.Size, b.Size) })
}
