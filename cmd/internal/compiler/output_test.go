package compiler_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/compiler"
	"github.com/lockstep/lockstep/cmd/internal/compiler/load"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func namesOf(files []compiler.File) (names []string) {
	for _, file := range files {
		names = append(names, file.Name)
	}
	return names
}

func TestATwinHasNoPTX(t *testing.T) {
	files := Must(compile(t, map[string]string{"k.go": "package k\ntype args struct{ X []int32 }\n//lockstep:kernel cpu\nfunc k(i int, a *args) { a.X[i]++ }"}))
	if names := namesOf(files); !slices.Equal(names, compiler.FileNames[1:]) {
		t.Errorf("got %v", names)
	}
}

func TestAKernelTooLargeForVectorCodeIsNamed(t *testing.T) {
	NeedGo(t)
	source := `package k
		type args struct{ X []uint32 }
		func once(x uint32) uint32 { ` + strings.Repeat("x ^= x*x + 1; ", 200) + `return x }
		//lockstep:kernel cpu
		func large(i int, a *args) { x := a.X[i]; ` + strings.Repeat("x = once(x); ", 180) + `a.X[i] = x }`
	dir := t.TempDir()
	WriteModule(t, dir, "example.com/k", map[string]string{"k.go": source})
	var note string
	files := Must(compiler.Compile(Must(load.List(dir, "."))[0], compiler.Observer{Note: func(text string) { note = text }}))
	if !strings.Contains(note, "k.go:5:") || !strings.Contains(note, "large will run as scalar code on every CPU: it has 108") || len(files) != 1 {
		t.Errorf("got %v, with the note %q", namesOf(files), note)
	}
}
