package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/lockstep/internal/shard"
	"github.com/lockstep/lockstep/internal/files/atomicfile"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// stdoutPath means standard output.
const stdoutPath = "-"

const (
	formatAuto = "auto"
	formatNPY  = "npy"
	formatText = "txt"
)

// output is where a command's data goes.
type output struct {
	path, format string
	hasText      bool
	shard        shard.Shard

	// check sets these. They are empty where there is none: a pipe has no target, and text no meta file.
	target, metaPath string
}

func (o *output) register(cmd *cobra.Command, hasText bool) {
	o.format, o.hasText, o.shard = formatAuto, hasText, shard.Whole
	if !hasText {
		cmd.Flags().StringVarP(&o.path, "output", "o", "", "a .npy file, or - for standard output")
		return
	}
	cmd.Flags().StringVarP(&o.path, "output", "o", "", "a .npy or .txt file, or - for standard output")
	choiceFlag(cmd, &o.format, "format", "the format; auto follows the file's name", formatAuto, formatNPY, formatText)
}

// check settles the format and the files to be written, and keeps them off the inputs.
func (o *output) check(inputs ...string) (err error) {
	o.target, err = checkOutputPath(o.path, inputs)
	if err != nil {
		return err
	}
	if err := o.settleFormat(); err != nil {
		return err
	}
	if o.target == "" || o.format != formatNPY {
		return nil
	}
	o.metaPath = npy.MetaPath(o.target)
	return o.checkMeta(inputs)
}

func (o *output) settleFormat() error {
	if o.format != formatAuto {
		return nil
	}
	switch extension := strings.ToLower(filepath.Ext(o.path)); {
	case extension == ".npy" || extension == "" || extension == ".":
		o.format = formatNPY
	case !o.hasText:
		return inputerr.Errorf("-o %s: name it .npy", o.path)
	case extension == ".txt":
		o.format = formatText
	default:
		return inputerr.Errorf("-o %s: name it .npy or .txt, or give --format", o.path)
	}
	return nil
}

func (o *output) checkMeta(inputs []string) error {
	target, err := atomicfile.Target(o.metaPath)
	switch {
	case err != nil:
		return err
	case target == "":
		return inputerr.Errorf("-o %s: its meta file %s is not a regular file", o.path, o.metaPath)
	case isAmong(o.metaPath, inputs):
		return inputerr.Errorf("-o %s: its meta file %s would replace an input, or an input's meta file: choose another name", o.path, o.metaPath)
	case atomicfile.SamePlace(o.metaPath, o.target):
		return inputerr.Errorf("-o %s: its meta file %s is a link to it", o.path, o.metaPath)
	}
	for _, owner := range arraysOfMeta(o.metaPath) {
		if !atomicfile.SamePlace(owner, o.target) {
			return inputerr.Errorf("-o %s: its meta file %s would replace that of %s: choose another name", o.path, o.metaPath, owner)
		}
	}
	if inputfile.Exists(o.metaPath) && !npy.HasOurMeta(o.target) {
		return inputerr.Errorf("-o %s: its meta file %s would replace one that lockstep did not write: choose another name, or move that file", o.path, o.metaPath)
	}
	return nil
}

// removeStaleMeta is for a file that has just been replaced. It takes away each meta file of ours that told of the old
// data, but for the new one at kept. Through a symbolic link there may be two: beside the link, and beside its target.
func removeStaleMeta(path, kept string) error {
	target, err := atomicfile.Target(path)
	if err != nil || target == "" {
		return err
	}
	for _, replaced := range []string{path, target} {
		meta := npy.MetaPath(replaced)
		isAnothers := slices.ContainsFunc(arraysOfMeta(meta), func(owner string) bool { return !atomicfile.SamePlace(owner, target) })
		if isAnothers || kept != "" && atomicfile.SamePlace(meta, kept) || !inputfile.Exists(meta) || !npy.HasOurMeta(replaced) {
			continue
		}
		if err := os.Remove(meta); err != nil {
			return err
		}
	}
	return nil
}

// arraysOfMeta lists the arrays whose meta file is at path. NAME and NAME.npy have one between them.
func arraysOfMeta(path string) []string {
	stem, isMeta := strings.CutSuffix(path, npy.MetaPath(""))
	if !isMeta || !inputfile.Exists(path) {
		return nil
	}
	return slices.DeleteFunc([]string{stem, stem + ".npy"}, func(array string) bool { return !isArray(array) })
}

// checkOutputPath returns the file that -o leads to, or "" for a stream.
func checkOutputPath(path string, inputs []string) (target string, err error) {
	if path == "" {
		return "", inputerr.Errorf("-o is needed: name the output file, or - for standard output")
	}
	if err := inputfile.CheckDistinct(inputs); err != nil || path == stdoutPath {
		return "", err
	}
	if isAmong(path, inputs) {
		return "", inputerr.Errorf("-o %s would replace an input", path)
	}
	if owners := arraysOfMeta(path); len(owners) > 0 {
		return "", inputerr.Errorf("-o %s would replace the meta file of %s", path, owners[0])
	}
	return atomicfile.Target(path)
}

// withMeta adds to the paths of some arrays those of their meta files.
func withMeta(arrays ...string) []string {
	paths := slices.Clone(arrays)
	for _, path := range arrays {
		if path != "" && path != inputfile.Stdin {
			paths = append(paths, npy.FindMeta(path))
		}
	}
	return paths
}

func isAmong(path string, inputs []string) bool {
	return slices.ContainsFunc(inputs, func(input string) bool {
		if input != inputfile.Stdin {
			return input != "" && atomicfile.SamePlace(path, input)
		}
		redirected, _ := inputfile.Stat(input)
		old, _ := os.Stat(path)
		return old != nil && old.Mode().IsRegular() && os.SameFile(old, redirected)
	})
}

// isArray reports whether a regular file starts as a .npy does.
func isArray(path string) bool {
	if path == inputfile.Stdin || inputfile.CheckRegular(path) != nil {
		return false
	}
	file, err := inputfile.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return string(file.Head(len(npy.Magic))) == npy.Magic
}

// writeTo runs write on standard output, or on a file that appears only if all goes well, and has no meta file.
func (a *app) writeTo(path string, write func(io.Writer) error) error {
	if path == stdoutPath {
		return write(a.stdout)
	}
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := write(file); err != nil {
		return err
	}
	if err := file.Commit(); err != nil {
		return err
	}
	return removeStaleMeta(path, "")
}
