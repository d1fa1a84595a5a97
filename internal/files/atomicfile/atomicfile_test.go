//go:build linux

package atomicfile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func start(t *testing.T, path, text string) *File {
	f := Must(Create(path))
	t.Cleanup(f.Discard)
	Must(f.Write([]byte(text)))
	return f
}

// holds checks each file of the folder, as name=content.
func holds(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, entry := range Must(os.ReadDir(".")) {
		content, _ := os.ReadFile(entry.Name())
		got = append(got, entry.Name()+"="+string(content))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the folder has %q, want %q", got, want)
	}
}

func TestOnlyACommitReplacesTheOlderFile(t *testing.T) {
	t.Chdir(t.TempDir())
	Must(0, os.WriteFile("a", []byte("old"), 0o640))
	start(t, "a", "lost").Discard()
	holds(t, "a=old")
	Must(0, WriteFile("a", []byte("new")))
	holds(t, "a=new")
	if mode := Must(os.Stat("a")).Mode(); mode != 0o640 {
		t.Errorf("the mode is now %v", mode)
	}
	Must(0, os.Chmod("a", 0o444))
	Refused(t, WriteFile("a", nil), "write-protected")
	Must(0, WriteFile(strings.Repeat("é", 127), nil))
	if err := WriteFile("no/b", nil); err == nil || !strings.Contains(err.Error(), "no/b:") {
		t.Errorf("the error must have the user's name: %v", err)
	}
}

func TestLinksAreFollowedAsTheSystemWould(t *testing.T) {
	t.Chdir(t.TempDir())
	Must(0, os.MkdirAll("deep/er", 0o755))
	Must(0, os.Symlink("deep/er", "short"))
	Must(0, os.Symlink("../target", "short/link"))
	if !SamePlace("short/link", "deep/target") || SamePlace("short/link", "target") {
		t.Error("a dangling link is placed wrongly")
	}
	Must(0, WriteFile("short/link", []byte("x")))
	SameBits(t, Must(os.ReadFile("deep/target")), []byte("x"))
	Must(0, os.Symlink("loop", "loop"))
	if WriteFile("loop", nil) == nil {
		t.Error("a loop of links was replaced")
	}
}

func TestLeftoversAreRemovedButNotFilesInUse(t *testing.T) {
	t.Chdir(t.TempDir())
	Must(0, os.WriteFile(hiddenName("a", "killed"), nil, 0o644))
	live := start(t, "a", "new")
	RemoveLeftovers("a")
	Must(0, live.Commit())
	holds(t, "a=new")
}

func TestAPairIsReplacedWholeOrNotAtAll(t *testing.T) {
	t.Chdir(t.TempDir())
	Must(0, CommitPair(t.Context(), start(t, "data", "1"), start(t, "meta", "1")))
	data := start(t, "data", "2")
	Must(0, os.Remove(data.file.Name()))
	if err := CommitPair(t.Context(), data, start(t, "meta", "2")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	holds(t, "data=1", "meta=1")

	// Another writer's lock is waited for, and in the end taken as that of a dead process.
	Must(0, os.WriteFile(hiddenName("meta", "lock"), nil, 0o644))
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	data, meta := start(t, "data", "3"), start(t, "meta", "3")
	if err := CommitPair(brief, data, meta); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	data.Discard()
	meta.Discard()
	defer func(life time.Duration) { lockLife = life }(lockLife)
	lockLife = 50 * time.Millisecond
	Must(0, CommitPair(t.Context(), start(t, "data", "4"), start(t, "meta", "4")))
	holds(t, "data=4", "meta=4")
}

func TestAbandon(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Cleanup(func() { unfinished.abandoned = false })
	f := start(t, "a", "x")
	Abandon()
	if f.Commit() == nil || WriteFile("b", nil) == nil {
		t.Error("a file was made after Abandon")
	}
	holds(t)
}

func TestCheckRoom(t *testing.T) {
	path := filepath.Join(t.TempDir(), "to", "be", "made")
	if Must(0, CheckRoom(path, 1)); CheckRoom(path, 1<<62) == nil {
		t.Error("4 EiB fit")
	}
}

func TestALargeFileIsStillHeldWhenItHasBeenDiscarded(t *testing.T) {
	t.Chdir(t.TempDir())
	small, large := start(t, "small", "x"), start(t, "large", "x")
	Must(0, large.file.Truncate(slowToFree))
	HandOverLargeFiles()
	defer lifeline.Close()
	small.Discard()
	large.Discard()
	holds(t)
	var held []string
	for _, descriptor := range Must(filepath.Glob("/proc/[0-9]*/fd/*")) {
		if link, _ := os.Readlink(descriptor); strings.HasPrefix(link, Must(os.Getwd())+"/") {
			held = append(held, link)
		}
	}
	if len(held) != 1 || !strings.Contains(held[0], ".large.") {
		t.Errorf("these are still open: %v", held)
	}
}
