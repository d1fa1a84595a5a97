// Package atomicfile writes a file under a temporary name and renames it when it is
// whole, so that a failure leaves any older file as it was.
//
// A .npy and its meta file are renamed under a lock file, which unlike flock works between the nodes of any
// cluster. After a signal, a large partial file is left to a child process to free, since that can take seconds.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
)

// File is a file being written. Defer Discard, and call Commit on success.
type File struct {
	file    *os.File
	path    string // as the user named it
	target  string // with links followed; empty when writing to a pipe or device
	release func() // ends the claim that keeps RemoveLeftovers away
	written int64
}

// Create starts the file path. A pipe or a device is written directly.
func Create(path string) (*File, error) {
	target, err := Target(path)
	if err != nil {
		return nil, err
	}
	f := &File{path: path, target: target}
	switch {
	case f.isRegular():
		f.file, f.release, err = createPartial(target)
	case isDescriptor(path):
		f.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	default:
		f.file, err = os.OpenFile(path, os.O_WRONLY, 0)
	}
	if err != nil {
		return nil, f.named(err)
	}
	if old, err := os.Stat(target); err == nil {
		_ = f.file.Chmod(old.Mode().Perm()) // not every file system has modes
	}
	return f, nil
}

// named makes an error speak of the user's name, not the temporary one.
func (f *File) named(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		cause.Path = f.path
	}
	if cause, ok := errors.AsType[*os.LinkError](err); ok {
		return &fs.PathError{Op: "replace", Path: f.path, Err: cause.Err}
	}
	return err
}

// isRegular reports whether a file on disk is being made.
func (f *File) isRegular() bool { return f.target != "" }

func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	if err == nil && f.isRegular() {
		err = writeBehind(f.file, f.written, f.written+int64(n))
	}
	f.written += int64(n)
	return n, f.named(err)
}

// sync finds the write errors that a file system reports late.
func (f *File) sync() error {
	if !f.isRegular() {
		return nil
	}
	return f.named(f.file.Sync())
}

// finish puts all that was written on the disk, and closes the file.
func (f *File) finish() error { return errors.Join(f.sync(), f.named(f.file.Close())) }

// Commit gives the file its name.
func (f *File) Commit() error {
	if err := f.finish(); err != nil || !f.isRegular() {
		return err
	}
	return unfinished.while(f.rename)
}

func (f *File) rename() error { return f.named(os.Rename(f.file.Name(), f.target)) }

// Discard removes the file unless it was committed.
func (f *File) Discard() {
	_ = f.file.Close()
	if f.isRegular() {
		unfinished.remove(f.file.Name())
		f.release()
	}
}

// WriteFile is os.WriteFile, through a File.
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
