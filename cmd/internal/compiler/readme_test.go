package compiler_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/compiler"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/load"
	"github.com/lockstep/lockstep/cmd/internal/compiler/vector/code"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

// A listing follows a comment that names its stage, machine or file. A line of three dots stands for some that are left out.
func TestTheREADMEShowsWhatTheCompilerGives(t *testing.T) {
	NeedGo(t)
	page, dir, outputs := string(Must(os.ReadFile("README.md"))), t.TempDir(), map[string]string{}
	source := regexp.MustCompile("(?s)```go\n(package k.*?)```").FindStringSubmatch(page)[1]
	WriteModule(t, dir, "example.com/k", map[string]string{"k.go": source})
	for _, file := range Must(compiler.Compile(Must(load.List(dir, "."))[0], compiler.Observer{
		IR:     func(stage string, f *ir.Func) { outputs[stage] = f.String() },
		Vector: func(_, machine string, f *code.Func) { outputs[machine] = f.String() },
	})) {
		outputs[file.Name] = string(file.Text)
	}
	listings := regexp.MustCompile("(?s)<!-- (\\S+) -->\n```\n(.*?)```").FindAllStringSubmatch(page, -1)
	if len(listings) < 7 {
		t.Errorf("only %d listings were found", len(listings))
	}
	for _, listing := range listings {
		name, rest := listing[1], outputs[listing[1]]
		for _, lines := range regexp.MustCompile(`\t*\.\.\.\n`).Split(listing[2], -1) {
			var found bool
			if _, rest, found = strings.Cut(rest, lines); !found {
				t.Fatalf("README.md shows\n%s\nbut %s is now\n%s", lines, name, outputs[name])
			}
		}
	}
}

func TestTheIROfEveryConstructIsReadBackFromItsText(t *testing.T) {
	NeedGo(t)
	stages := 0
	for _, listing := range Must(load.List(Root(t), "./cmd/internal/compiler/language", "./internal/testsupport/specimens", "./qcerenkov")) {
		Must(compiler.Compile(listing, compiler.Observer{IR: func(stage string, f *ir.Func) {
			stages++
			if again, err := ir.Parse(f.String()); err != nil || again.String() != f.String() {
				t.Errorf("%s after %s: %v", f.Name, stage, err)
			}
		}}))
	}
	if stages == 0 {
		t.Error("nothing was compiled")
	}
}
