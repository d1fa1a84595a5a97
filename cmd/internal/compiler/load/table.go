package load

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// Initialiser gives the expression that a package-level variable starts as, or
// nil if it starts as zero. It reports false if that is one of several results.
func (p *Program) Initialiser(variable *types.Var) (ast.Expr, bool) {
	spec := p.declarationAt(variable.Pos()).node.(*ast.GenDecl).Specs[0].(*ast.ValueSpec)
	if len(spec.Values) != len(spec.Names) {
		return nil, len(spec.Values) == 0
	}
	return spec.Values[slices.IndexFunc(spec.Names, func(name *ast.Ident) bool { return name.Pos() == variable.Pos() })], true
}

// Writer gives a place that writes the table, or lets a pointer to it go where
// it cannot be followed. It gives token.NoPos if there is none. The kernels are
// left out: the front end sees all that they write.
func (p *Program) Writer(table *types.Var) token.Pos {
	if _, known := p.writers[table]; !known {
		p.writers[table] = p.findWriter(table)
	}
	return p.writers[table]
}

func (p *Program) findWriter(table *types.Var) token.Pos {
	search := writeSearch{Program: p, followed: map[types.Object]bool{}}
	writer := search.uses(table, search.place)
	if writer.IsValid() || p.CanName(table) || p.isSteady(p.declarationAt(table.Pos()).file.pack) {
		return writer
	}
	var aliases []string
	for object := range search.followed {
		if _, isFunction := object.(*types.Func); isFunction {
			aliases = append(aliases, object.Name())
			if object.Exported() { // any importer could write through its result
				writer = max(writer, object.Pos())
			}
		}
	}
	return cmp.Or(writer, p.writerElsewhere(table, aliases))
}

// indexUses goes by the position of what is used, which a generic function's instances share.
func (p *Program) indexUses(files []*ast.File) map[token.Pos][]inspector.Cursor {
	uses := map[token.Pos][]inspector.Cursor{}
	for use := range inspector.New(files).Root().Preorder((*ast.Ident)(nil)) {
		if used := p.Info.Uses[use.Node().(*ast.Ident)]; used != nil {
			uses[used.Pos()] = append(uses[used.Pos()], use)
		}
	}
	return uses
}

// writeSearch follows places, which are parts of the table, and aliases, which
// are pointers to them or slices of them. Each method gives the first write that it finds.
type writeSearch struct {
	*Program
	followed map[types.Object]bool
}

func (s writeSearch) uses(object types.Object, follow func(inspector.Cursor) token.Pos) token.Pos {
	if s.followed[object] {
		return token.NoPos
	}
	s.followed[object] = true
	for _, use := range s.usesByDeclaration()[object.Pos()] {
		if s.isKernel(s.declarationAt(use.Node().Pos())) {
			continue
		}
		if use.ParentEdgeKind() == edge.SelectorExpr_Sel {
			use = use.Parent()
		}
		if pos := follow(use); pos.IsValid() {
			return pos
		}
	}
	return token.NoPos
}

func (s writeSearch) place(at inspector.Cursor) token.Pos {
	switch parent := at.Parent(); at.ParentEdgeKind() {
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
		return at.Node().Pos()
	case edge.ParenExpr_X, edge.IndexExpr_X:
		return s.place(parent)
	case edge.SelectorExpr_X:
		return s.selected(parent)
	case edge.UnaryExpr_X:
		if parent.Node().(*ast.UnaryExpr).Op == token.AND {
			return s.alias(parent)
		}
	case edge.SliceExpr_X:
		return s.alias(parent)
	}
	return token.NoPos // the value is copied
}

// selected follows a field or a method of a place or an alias.
func (s writeSearch) selected(at inspector.Cursor) token.Pos {
	selection := s.Info.Selections[at.Node().(*ast.SelectorExpr)]
	if selection == nil {
		return at.Node().Pos()
	}
	method, ok := selection.Obj().(*types.Func)
	if !ok {
		return s.place(at)
	}
	if !types.IsInterface(method.Signature().Recv().Type()) {
		return s.receiver(method, at)
	}
	// It is a type parameter's, so it may be any method of that name.
	for _, candidate := range s.candidates[method.Name()] {
		if method, ok := s.Info.Defs[candidate.node.(*ast.FuncDecl).Name].(*types.Func); ok {
			if pos := s.receiver(method, at); pos.IsValid() {
				return pos
			}
		}
	}
	return token.NoPos
}

// receiver follows a place or an alias into a method, unless that takes a copy.
func (s writeSearch) receiver(method *types.Func, call inspector.Cursor) token.Pos {
	if receiver := method.Origin().Signature().Recv(); canAlias(receiver.Type()) {
		return s.parameter(receiver, call)
	}
	return token.NoPos
}

func canAlias(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice:
		return true
	}
	_, mayBeEither := t.(*types.TypeParam)
	return mayBeEither
}

func (s writeSearch) alias(at inspector.Cursor) token.Pos {
	parent := at.Parent()
	switch kind, index := at.ParentEdge(); kind {
	case edge.RangeStmt_X, edge.BinaryExpr_X, edge.BinaryExpr_Y, edge.AssignStmt_Lhs, edge.ExprStmt_X:
		return token.NoPos
	case edge.ParenExpr_X, edge.SliceExpr_X:
		return s.alias(parent)
	case edge.IndexExpr_X, edge.StarExpr_X:
		return s.place(parent)
	case edge.SelectorExpr_X:
		return s.selected(parent)
	case edge.AssignStmt_Rhs:
		return s.assignedTo(parent.Node().(*ast.AssignStmt).Lhs[index], at)
	case edge.ValueSpec_Values:
		return s.assignedTo(parent.Node().(*ast.ValueSpec).Names[index], at)
	case edge.CallExpr_Args:
		return s.argument(parent, index)
	case edge.ReturnStmt_Results:
		return s.returned(at)
	}
	return at.Node().Pos()
}

func (s writeSearch) assignedTo(target ast.Expr, at inspector.Cursor) token.Pos {
	if name, ok := target.(*ast.Ident); ok {
		variable, _ := s.Info.ObjectOf(name).(*types.Var)
		switch {
		case name.Name == "_":
			return token.NoPos
		case variable != nil && canAlias(variable.Type()) && variable.Kind() != types.PackageVar && variable.Kind() != types.ResultVar:
			return s.uses(variable, s.alias)
		}
	}
	return at.Node().Pos()
}

func (s writeSearch) argument(at inspector.Cursor, index int) token.Pos {
	call := at.Node().(*ast.CallExpr)
	if converted := s.Info.Types[call.Fun]; converted.IsType() {
		if _, copies := converted.Type.Underlying().(*types.Array); copies {
			return token.NoPos
		}
		if canAlias(converted.Type) {
			return s.alias(at)
		}
	}
	switch callee := typeutil.Callee(s.Info, call).(type) {
	case *types.Builtin:
		readsOnly := slices.Contains([]string{"len", "cap", "print", "println"}, callee.Name())
		if readsOnly || callee.Name() == "copy" && index == 1 || callee.Name() == "append" && index == 1 && call.Ellipsis.IsValid() {
			return token.NoPos
		}
	case *types.Func:
		signature := callee.Origin().Signature()
		packed := signature.Variadic() && !call.Ellipsis.IsValid() && index >= signature.Params().Len()-1
		if !packed && len(call.Args) == signature.Params().Len() {
			return s.parameter(signature.Params().At(index), at)
		}
	}
	return call.Args[index].Pos()
}

// parameter follows an alias into a function, if its body is known.
func (s writeSearch) parameter(parameter *types.Var, call inspector.Cursor) token.Pos {
	d := s.declarationAt(parameter.Pos())
	if d == nil || d.fault != nil {
		return call.Node().Pos()
	}
	if _, isFunction := d.node.(*ast.FuncDecl); !isFunction { // it is a method of an interface
		return call.Node().Pos()
	}
	return s.uses(parameter, s.alias)
}

// returned follows an alias out to all the callers of a function. Those of a method may be hidden by an interface.
func (s writeSearch) returned(at inspector.Cursor) token.Pos {
	for enclosing := range at.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		function, ok := enclosing.Node().(*ast.FuncDecl)
		if !ok || function.Recv != nil || !s.watchedUses[s.declarationAt(function.Name.Pos())] {
			break
		}
		return s.uses(s.Info.Defs[function.Name], func(use inspector.Cursor) token.Pos {
			if use.ParentEdgeKind() != edge.CallExpr_Fun {
				return use.Node().Pos()
			}
			return s.alias(use.Parent())
		})
	}
	return at.Node().Pos()
}
