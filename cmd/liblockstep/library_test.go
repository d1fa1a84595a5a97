//go:build cgo && linux

package main

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/event"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/qcerenkov"
	"github.com/lockstep/lockstep/qscint"
)

func needPrograms(t *testing.T, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("NOT RUN: %v", err)
		}
	}
}

// shell runs a script in a folder that is also its home.
func shell(t *testing.T, dir string, stdin []byte, script string) []byte {
	t.Helper()
	var messages bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = dir, append(os.Environ(), "HOME="+dir), bytes.NewReader(stdin), &messages
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%.4000s%s", script, err, out, &messages)
	}
	return out
}

// manual gives the block of docs/c.md that has some words.
func manual(t *testing.T, words string) []byte {
	page := Must(os.ReadFile(filepath.Join(Root(t), "docs/c.md")))
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllSubmatch(page, -1) {
		if bytes.Contains(block[1], []byte(words)) {
			return block[1]
		}
	}
	t.Fatalf("no block has %q", words)
	return nil
}

// saveEvent writes the folders that the manual speaks of, and gives their gensteps and photons.
func saveEvent(t *testing.T, dir string) (gensteps, photons []byte) {
	data := filepath.Join(Root(t), "conformance/cases/testdata")
	for name, from := range map[string]string{"A003/genstep.npy": "events/simphony_genstep.npy", "GEOM/bnd.npy": "cerenkov_bnd.npy", "GEOM/icdf.npy": "events/icdf.npy"} {
		Must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		Must(0, os.Symlink(filepath.Join(data, from), filepath.Join(dir, name)))
	}
	steps := Must(event.ReadGensteps(filepath.Join(dir, "A003/genstep.npy")))
	e := Must(event.New(Open(t, "cpu"), steps, event.Setup{
		Media: Must(qcerenkov.ReadMedia(filepath.Join(dir, "GEOM/bnd.npy"))), Emission: Must(qscint.ReadTable(filepath.Join(dir, "GEOM/icdf.npy"))),
	}))
	defer e.Close()
	return memview.Bytes(steps), memview.Bytes(Must(e.Generate(context.Background(), event.Options{Event: 3})).Photons)
}

func TestTheInstalledLibrary(t *testing.T) {
	NeedGo(t)
	needPrograms(t, "bash", "cc")
	home, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "a prefix")
	if out, err := exec.Command(filepath.Join(Root(t), "scripts/install-library.sh"), elsewhere).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	Must(0, os.Rename(elsewhere, filepath.Join(home, ".local")))
	gensteps, photons := saveEvent(t, home)
	write := func(name string, content []byte) { Must(0, os.WriteFile(filepath.Join(home, name), content, 0o644)) }

	t.Run("contract", func(t *testing.T) {
		write("contract.c", Must(os.ReadFile("testdata/contract.c")))
		shell(t, home, nil, `cc -std=c11 -Wall -Werror -pedantic contract.c -o contract -I .local/include -L .local/lib -llockstep -lm -pthread
			LD_LIBRARY_PATH=.local/lib ./contract`)
	})
	t.Run("exports", func(t *testing.T) {
		needPrograms(t, "nm")
		exported := strings.Fields(string(shell(t, home, nil, "nm -D --defined-only --format=just-symbols .local/lib/liblockstep.so")))
		var declared []string
		for _, match := range regexp.MustCompile(`(?m)^(?:int |const char \*)(lockstep_\w+)\(`).FindAllSubmatch(Must(os.ReadFile("lockstep.h")), -1) {
			declared = append(declared, string(match[1]))
		}
		if slices.Sort(exported); !slices.Equal(exported, slices.Sorted(slices.Values(declared))) {
			t.Errorf("it exports %v, and the header declares %v", exported, declared)
		}
	})
	t.Run("the manual in C", func(t *testing.T) {
		needPrograms(t, "pkg-config")
		write("replay.c", manual(t, "// replay.c\n"))
		SameBits(t, shell(t, home, nil, string(manual(t, "pkg-config --cflags"))+"./replay"), photons)
	})
	t.Run("the manual in C++", func(t *testing.T) {
		needPrograms(t, "cmake", "make", "c++")
		write("replay.cpp", manual(t, "// replay.cpp"))
		write("CMakeLists.txt", manual(t, "# CMakeLists.txt"))
		shell(t, home, nil, "cmake -B build -DCMAKE_PREFIX_PATH=$HOME/.local; cmake --build build")
		SameBits(t, shell(t, home, gensteps, "build/replay"), photons)
	})
}

func TestAPanicBecomesAStatus(t *testing.T) {
	const failed = 8 // LOCKSTEP_FAILED
	if status := report(func() error { panic("a slip") }); status != failed {
		t.Errorf("got %d", status)
	}
}
