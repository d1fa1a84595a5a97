// Package atomicfile writes a file under a temporary name and renames it when it is
// whole, so that a failure leaves any older file as it was.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// suffix ends the name of a file that is not whole yet, and prefix starts it.
const suffix = ".partial"

func prefix(name string) string {
	return "." + strings.ToValidUTF8(name[:min(len(name), 200)], "") + "."
}

// File is a file being written. Defer Discard, and call Commit on success.
type File struct {
	file   *os.File
	path   string // as the user named it
	target string // with links followed; empty when writing to a pipe or device
}

// Create starts the file path. A pipe or a device is written directly.
func Create(path string) (*File, error) {
	f := &File{path: path, target: path}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		f.target = ""
		if f.file, err = os.OpenFile(path, os.O_WRONLY, 0); err != nil {
			return nil, err
		}
		return f, nil
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		f.target = resolved
	}
	dir, name := filepath.Split(f.target)
	f.file, err = os.OpenFile(dir+prefix(name)+rand.Text()[:8]+suffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, f.rename(err)
	}
	if old != nil {
		_ = f.file.Chmod(old.Mode().Perm()) // not every file system has modes
	}
	return f, nil
}

// RemoveLeftovers frees the space of earlier tries at the file name in dir that were killed.
func RemoveLeftovers(dir, name string) {
	entries, _ := os.ReadDir(dir)
	start := prefix(name)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), start) && strings.HasSuffix(entry.Name(), suffix) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// rename makes an error speak of the user's name, not the temporary one.
func (f *File) rename(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		cause.Path = f.path
	}
	return err
}

// Regular reports whether a file on disk is being made.
func (f *File) Regular() bool { return f.target != "" }

func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	return n, f.rename(err)
}

// Sync finds the write errors that a file system reports late.
func (f *File) Sync() error {
	if !f.Regular() {
		return nil
	}
	return f.rename(f.file.Sync())
}

// Commit gives the file its name.
func (f *File) Commit() error {
	if err := errors.Join(f.Sync(), f.rename(f.file.Close())); err != nil || !f.Regular() {
		return err
	}
	return os.Rename(f.file.Name(), f.target)
}

// Discard removes the file unless it was committed.
func (f *File) Discard() {
	_ = f.file.Close()
	if f.Regular() {
		_ = os.Remove(f.file.Name())
	}
}

// WriteFile is os.WriteFile, done aside.
func WriteFile(path string, data []byte) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Commit()
}
