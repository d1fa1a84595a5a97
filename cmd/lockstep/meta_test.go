package main

import (
	"os"
	"testing"

	"github.com/lockstep/lockstep/internal/files/inputfile"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func TestAMetaFileOfAnotherProgramIsKept(t *testing.T) {
	t.Chdir(t.TempDir())
	write("run_meta.txt", "index:3\n")
	expect(t, exitBadInput, "rand -n 4 -o run.npy", "run_meta.txt would replace one that lockstep did not write")
	expect(t, 0, "rand -n 4 -o run.npy --format txt")
	if string(Must(os.ReadFile("run_meta.txt"))) != "index:3\n" {
		t.Error("it was changed")
	}
}

func TestTextOverAnArrayLeavesNoMetaFile(t *testing.T) {
	t.Chdir(t.TempDir())
	Must(0, os.Symlink("a.npy", "link.txt"))
	for over, stays := range map[string]bool{"a.npy --format txt": false, "link.txt": false, "a --format txt": true, "a.txt": true} {
		expect(t, 0, "rand -n 4 -o a.npy")
		expect(t, 0, "rand -n 4 -o "+over)
		if inputfile.Exists("a_meta.txt") != stays {
			t.Errorf("after -o %s, a_meta.txt is there: %t", over, !stays)
		}
	}
}
