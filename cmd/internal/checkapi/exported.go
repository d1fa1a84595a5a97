package main

import (
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// name is something that a package exports.
type name struct {
	pkg, top string
	member   string // a field or a method of the type top, or ""
	// signature is its kind and its type, without the names of parameters.
	signature string
	// withoutOptions is that of a variadic function, less its last parameter. Calls that lack it still build.
	withoutOptions string
}

func (n name) qualified() string { return strings.TrimSuffix(n.pkg+"."+n.top+"."+n.member, ".") }

// exported lists the names of the packages that users may import, in order.
func exported(module string) (all []name, err error) {
	loaded, err := packages.Load(&packages.Config{Dir: module, Mode: packages.NeedName | packages.NeedTypes}, "./...")
	if err != nil {
		return nil, err
	}
	for _, p := range loaded {
		if p.Name == "main" || p.Name == "kernelrt" || strings.Contains(p.PkgPath, "/internal/") {
			continue
		}
		if len(p.Errors) > 0 {
			return nil, errors.New(p.Errors[0].Error())
		}
		for _, top := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(top); object.Exported() {
				all = append(all, namesOf(p.Name, object)...)
			}
		}
	}
	slices.SortFunc(all, func(a, b name) int { return strings.Compare(a.qualified(), b.qualified()) })
	return all, nil
}

func namesOf(pkg string, object types.Object) []name {
	names := []name{describe(name{pkg: pkg, top: object.Name()}, object)}
	if _, isType := object.(*types.TypeName); !isType {
		return names
	}
	for _, member := range membersOf(object.Type()) {
		if member.Exported() {
			names = append(names, describe(name{pkg: pkg, top: object.Name(), member: member.Name()}, member))
		}
	}
	return names
}

func membersOf(t types.Type) (members []types.Object) {
	if fields, isStruct := t.Underlying().(*types.Struct); isStruct {
		for field := range fields.Fields() {
			members = append(members, field)
		}
	}
	if !types.IsInterface(t) {
		t = types.NewPointer(t)
	}
	for method := range types.NewMethodSet(t).Methods() {
		members = append(members, method.Obj())
	}
	return members
}

func describe(n name, object types.Object) name {
	switch object := object.(type) {
	case *types.TypeName:
		n.signature = "type"
	case *types.Const:
		n.signature = "const " + spell(object.Type())
	case *types.Func:
		function := object.Signature()
		n.signature = spellFunction(function, function.Params().Len())
		if function.Variadic() {
			n.withoutOptions = spellFunction(function, function.Params().Len()-1)
		}
	default:
		n.signature = "var " + spell(object.Type())
	}
	return n
}

func spell(t types.Type) string {
	if function, isFunction := t.(*types.Signature); isFunction {
		return spellFunction(function, function.Params().Len())
	}
	return types.TypeString(t, (*types.Package).Name)
}

// spellFunction has only the first so many parameters.
func spellFunction(function *types.Signature, count int) string {
	var parameters, results []string
	for i := range count {
		parameters = append(parameters, spell(function.Params().At(i).Type()))
	}
	if last := count - 1; function.Variadic() && count == function.Params().Len() {
		parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
	}
	for result := range function.Results().Variables() {
		results = append(results, spell(result.Type()))
	}
	return strings.TrimSpace(fmt.Sprintf("func(%s) %s", strings.Join(parameters, ", "), strings.Join(results, ", ")))
}
