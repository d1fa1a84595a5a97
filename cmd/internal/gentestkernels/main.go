// Command gentestkernels generates the kernels that only tests use, outside the source tree. Package testkernels explains why.
//
//	gentestkernels DIR PACKAGE...
//
// It writes their files under DIR, and DIR/overlay.json, which go's flag -overlay takes to put them in place of the placeholders.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep/cmd/internal/compiler"
	"github.com/lockstep/lockstep/cmd/internal/compiler/load"
)

// overlay is as go help build describes it.
type overlay struct{ Replace map[string]string }

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: gentestkernels DIR PACKAGE...")
		os.Exit(2)
	}
	if err := generate(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "gentestkernels:", err)
		os.Exit(1)
	}
}

func generate(dir string, packages []string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	listings, err := load.List("", packages...)
	if err != nil {
		return err
	}
	all := overlay{map[string]string{}}
	for _, listing := range listings {
		// The underscore hides the files from patterns such as ./...
		if err := all.add(listing, filepath.Join(dir, "_"+listing.Name())); err != nil {
			return err
		}
	}
	text, err := json.MarshalIndent(all, "", "\t")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "overlay.json"), text, 0o644)
}

func (o overlay) add(listing load.Listing, dir string) error {
	files, err := compiler.Compile(listing, compiler.Observer{})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, file := range files {
		path := filepath.Join(dir, file.Name)
		if err := os.WriteFile(path, file.Text, 0o644); err != nil {
			return err
		}
		o.Replace[filepath.Join(listing.Dir(), file.Name)] = path
	}
	return nil
}
