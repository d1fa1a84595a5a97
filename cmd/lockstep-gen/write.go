package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/compiler"
	"github.com/lockstep/lockstep/internal/files/atomicfile"
)

// change is a generated file that is not as it should be.
type change struct {
	path   string
	exists bool
	text   []byte // nil if no kernel needs the file any more
}

func (c change) complaint() string {
	switch {
	case !c.exists:
		return c.path + " is missing"
	case c.text == nil:
		return c.path + " is left from kernels that are gone"
	}
	return c.path + " is not what the kernels and their callees now give"
}

// changesTo compares a folder with the files that it should have.
func changesTo(dir string, files []compiler.File) (changes []change, err error) {
	for _, name := range compiler.FileNames {
		c := change{path: filepath.Join(dir, name)}
		if i := slices.IndexFunc(files, func(f compiler.File) bool { return f.Name == name }); i >= 0 {
			c.text = files[i].Text
		}
		old, err := os.ReadFile(c.path)
		if c.exists = err == nil; !c.exists && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		old = bytes.ReplaceAll(old, []byte("\r\n"), []byte("\n")) // as git may check it out
		switch isOurs := len(old) == 0 || bytes.Contains(old, []byte(compiler.Header)); {
		case !isOurs && c.text != nil:
			return nil, fmt.Errorf("%s was not written by lockstep-gen, which needs that name: rename it", c.path)
		case isOurs && !bytes.Equal(old, c.text):
			changes = append(changes, c)
		}
	}
	return changes, nil
}

// apply writes all the files aside before it renames any.
func apply(changes []change) error {
	var written []*atomicfile.File
	for _, c := range changes {
		if c.text == nil {
			continue
		}
		file, err := atomicfile.Create(c.path)
		if err != nil {
			return err
		}
		defer file.Discard()
		if _, err := file.Write(c.text); err != nil {
			return err
		}
		written = append(written, file)
	}
	for _, file := range written {
		if err := file.Commit(); err != nil {
			return err
		}
	}
	for _, c := range changes {
		if c.text == nil {
			if err := os.Remove(c.path); err != nil {
				return err
			}
		}
	}
	return nil
}
