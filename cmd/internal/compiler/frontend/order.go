package frontend

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Go does the calls of a statement from left to right, but may read its
// variables at any time before they are needed. In p.x + p.step() its compiler
// and go/ssa disagree. So each frame notes what it reads and what its calls
// write, and a statement in which the two meet in an open order is refused.

// step is a field of a struct, or a constant index of an array.
type step struct {
	whole *shape
	index int64
}

func extend(path []step, whole *shape, index int64) []step {
	return append(slices.Clip(path), step{whole, index})
}

// access is part of a region. Its path has some of the steps that lead there.
type access struct {
	region *region
	path   []step
	pos    token.Pos // of a read
}

// overlaps relies on no value holding another of its own type: different parts of one type are apart.
func (a access) overlaps(b access) bool {
	for _, s := range a.path {
		if s.whole.kind == arrayKind && a.region.hasShiftedArrays {
			continue
		}
		if slices.ContainsFunc(b.path, func(other step) bool { return other.whole == s.whole && other.index != s.index }) {
			return false
		}
	}
	return a.region == b.region
}

// writingCall is a call, and what it writes of the variables that were there before it.
type writingCall struct {
	lparen token.Pos
	writes []access

	firstWrite, lastRegion int
}

// readPosition finds a place for a load that the source only implies, such as
// of the receiver in p.method(): that of its use. The results of a function are
// loaded after all else in its return, and have none.
func readPosition(v ssa.Value) token.Pos {
	if v.Pos().IsValid() || len(*v.Referrers()) == 0 {
		return v.Pos()
	}
	switch user := (*v.Referrers())[0].(type) {
	case *ssa.Call:
		return user.Pos() - 1 // before the parenthesis
	case *ssa.Phi:
	case ssa.Value:
		return readPosition(user)
	}
	return token.NoPos
}

func (t *translator) noteRead(pointer value, pos token.Pos) {
	if pos > token.NoPos && !pointer.region.memory.ReadOnly() {
		t.frame.reads = append(t.frame.reads, access{pointer.region, pointer.path, pos})
	}
}

func (t *translator) watchWrites(call *ssa.Call) writingCall {
	return writingCall{lparen: call.Pos(), firstWrite: len(t.writes), lastRegion: len(t.regions)}
}

func (t *translator) endWatch(call writingCall) {
	for _, write := range t.writes[call.firstWrite:] {
		isRepeat := slices.ContainsFunc(call.writes, func(a access) bool { return a.region == write.region && slices.Equal(a.path, write.path) })
		if write.region.number <= call.lastRegion && !isRepeat {
			call.writes = append(call.writes, write)
		}
	}
	t.writes = append(t.writes[:call.firstWrite], call.writes...)
	if len(call.writes) > 0 && call.lparen.IsValid() {
		t.frame.calls = append(t.frame.calls, call)
	}
}

func (t *translator) checkOrder(fr *frame) {
	if fr.function.Syntax() == nil {
		return
	}
	slices.SortFunc(fr.reads, func(a, b access) int { return int(a.pos - b.pos) })
	for _, call := range fr.calls {
		statement := statementAround(fr.function.Syntax(), call.lparen)
		first, _ := slices.BinarySearchFunc(fr.reads, statement.Pos(), func(a access, pos token.Pos) int { return int(a.pos - pos) })
		for _, read := range fr.reads[first:] {
			if read.pos >= statement.End() {
				break
			}
			if slices.ContainsFunc(call.writes, read.overlaps) && !t.isOrdered(statement, read.pos, call.lparen) {
				t.moveTo(read.pos)
				t.refuse("this reads %s, which the call at %s may write, and Go leaves open which comes first: split the statement in two", read.region.memory.Name, t.program.Where(call.lparen))
			}
		}
	}
}

// pathTo lists the nodes around pos, the outermost first.
func pathTo(root ast.Node, pos token.Pos) (path []ast.Node) {
	ast.Inspect(root, func(node ast.Node) bool {
		isAround := node != nil && node.Pos() <= pos && pos < node.End()
		if isAround {
			path = append(path, node)
		}
		return isAround
	})
	return path
}

// statementAround is the largest node around pos whose operands have no set order.
func statementAround(root ast.Node, pos token.Pos) ast.Node {
	path := pathTo(root, pos)
	for i := len(path) - 1; i > 0; i-- {
		switch path[i-1].(type) {
		case *ast.AssignStmt, *ast.ReturnStmt, *ast.ValueSpec:
			return path[i-1]
		case ast.Stmt:
			return path[i]
		}
	}
	return root
}

// isOrdered reports whether Go says which comes first, the read or the call.
func (t *translator) isOrdered(statement ast.Node, read, lparen token.Pos) bool {
	var lastShared ast.Node
	for _, node := range pathTo(statement, read) {
		call, isCall := node.(*ast.CallExpr)
		switch holdsCall := node.Pos() <= lparen && lparen < node.End(); {
		case isCall && call.Lparen == lparen: // it is the call's own operand
			return true
		case holdsCall:
			lastShared = node
		case node.End() <= lparen && (isLogical(node) || isCall && t.isRealCall(call)):
			return true
		}
	}
	return isLogical(lastShared)
}

func isLogical(node ast.Node) bool {
	binary, ok := node.(*ast.BinaryExpr)
	return ok && (binary.Op == token.LAND || binary.Op == token.LOR)
}

// isRealCall is false for a conversion or a built-in function, which Go may put off.
func (t *translator) isRealCall(call *ast.CallExpr) bool {
	callee := t.program.Info.Types[call.Fun]
	_, isFunction := callee.Type.Underlying().(*types.Signature)
	return isFunction && callee.IsValue()
}
