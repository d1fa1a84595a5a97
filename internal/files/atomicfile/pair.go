package atomicfile

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"time"
)

const lockPoll = 2 * time.Millisecond

// A lock is held for two renames. One that is seen for this long has lost its process.
var lockLife = 5 * time.Second

// CommitPair gives a file and the small one that describes it their names, so
// that both come from one writer even if others write the same names. Both must
// be on disk. If either cannot be renamed, the older pair stays.
func CommitPair(ctx context.Context, data, description *File) error {
	if err := cmp.Or(data.finish(), description.finish()); err != nil {
		return err
	}
	lockName := hiddenName(description.target, "lock")
	if err := lock(ctx, lockName); err != nil {
		return description.named(err)
	}
	defer unfinished.remove(lockName)
	return unfinished.while(func() error { return renameBoth(data, description) })
}

// lock makes a file that no other process has made. Unlike flock, that works
// between the nodes of every cluster file system.
func lock(ctx context.Context, name string) error {
	var holder fs.FileInfo
	var since time.Time
	for ctx.Err() == nil {
		file, err := unfinished.create(name)
		if err == nil {
			_ = file.Close() // it holds nothing
			return nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		now, _ := os.Lstat(name)
		switch {
		case now == nil:
		case holder == nil || !now.ModTime().Equal(holder.ModTime()):
			holder, since = now, time.Now()
		case time.Since(since) > lockLife:
			if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		time.Sleep(lockPoll)
	}
	return ctx.Err()
}

// renameBoth takes the large file last: freeing the one that it replaces can take seconds.
func renameBoth(data, description *File) error {
	// A second name keeps the older description, on a file system that has hard links.
	older := hiddenName(description.target, randomTag())
	kept := os.Link(description.target, older) == nil
	defer os.Remove(older)
	if err := description.rename(); err != nil {
		return err
	}
	err := data.rename()
	switch {
	case err != nil && kept:
		return errors.Join(err, os.Rename(older, description.target))
	case err != nil:
		return errors.Join(err, os.Remove(description.target))
	}
	return nil
}
