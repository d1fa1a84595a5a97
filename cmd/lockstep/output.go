package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/lockstep/internal/shard"
	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memview"
	"github.com/lockstep/lockstep/internal/npy"
)

// output is where a command's data goes.
type output struct {
	path, format string
	hasText      bool
	shard        shard.Shard
}

func (o *output) register(cmd *cobra.Command, hasText bool) {
	o.hasText, o.shard = hasText, shard.Whole
	if hasText {
		cmd.Flags().StringVarP(&o.path, "output", "o", "", "a .npy or .txt file, or - for standard output")
		choiceFlag(cmd, &o.format, "format", "the format; auto follows the file's name", "auto", "npy", "txt")
	} else {
		cmd.Flags().StringVarP(&o.path, "output", "o", "", "a .npy file, or - for standard output")
	}
}

// check settles the format, and keeps the output off the inputs.
func (o *output) check(inputs ...string) error {
	if err := checkOutputPath(o.path, inputs); err != nil {
		return err
	}
	if o.format == "npy" || o.format == "txt" {
		return nil
	}
	switch o.format = cmp.Or(strings.ToLower(strings.TrimPrefix(filepath.Ext(o.path), ".")), "npy"); {
	case o.format == "npy" || o.format == "txt" && o.hasText:
		return nil
	case o.hasText:
		return inputerr.Errorf("-o %s: name it .npy or .txt, or give --format", o.path)
	}
	return inputerr.Errorf("-o %s: name it .npy", o.path)
}

func checkOutputPath(path string, inputs []string) error {
	if path == "" {
		return inputerr.Errorf("-o is needed: name the output file, or - for standard output")
	}
	old, _ := os.Stat(path) // any fault shows when it is written
	if old == nil {
		return nil
	}
	if old.IsDir() {
		return inputerr.Errorf("-o %s is a folder", path)
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(old, info) {
			return inputerr.Errorf("-o %s would replace an input", path)
		}
	}
	return nil
}

// writeTo runs write on standard output, or on a file that appears only if all goes well.
func (a *app) writeTo(path string, write func(io.Writer) error) error {
	if path == "-" {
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
	return file.Commit()
}

// array is the data that a command makes.
type array[T any] struct {
	header  npy.Header
	noun    string // of one T, in the plural
	maker   string // for the summary: "on cuda:0 (...)"
	batches iter.Seq2[[]T, error]
	// appendText spells values, of which the first has the index given.
	appendText func(dst []byte, values []T, index uint64) []byte
	// meta is called when all the batches are done.
	meta func() npy.Meta
}

// runMeta is a meta file's lines for a run with these parameters, less the checksum.
func runMeta(cmd *cobra.Command, part shard.Shard, device string, parameters ...npy.Meta) npy.Meta {
	head := npy.Meta{}.With("lockstep_format", shard.Format).With("version", version()).With("command", cmd.Name())
	return append(head, slices.Concat(parameters...)...).With("shard", part.String()).With("device", device)
}

// writeArray streams the data while the device makes more, and puts the meta file beside a .npy.
func writeArray[T any](ctx context.Context, a *app, out output, data array[T]) error {
	if out.path == "-" && out.format == "npy" && isTerminal(a.stdout) {
		return inputerr.Errorf("-o -: a .npy is not for a terminal: redirect it")
	}
	total := uint64(float64(data.header.Shape.Count()) * float64(data.header.Type.Size()) / float64(memview.Size[T]()))
	progress := a.startProgress(total, data.noun)
	defer progress.clear()
	var metaFile *atomicfile.File
	err := a.writeTo(out.path, func(w io.Writer) error {
		checksum, err := data.stream(ctx, w, out.format == "txt", progress)
		file, isFile := w.(*atomicfile.File)
		if err != nil || out.format == "txt" || !isFile || !file.Regular() {
			return err
		}
		// Both files are whole before either gets its name.
		if metaFile, err = atomicfile.Create(npy.MetaPath(out.path)); err != nil {
			return err
		}
		_, err = metaFile.Write(data.meta().With("crc32c", checksum).Bytes())
		return cmp.Or(err, metaFile.Sync(), file.Sync(), ctx.Err())
	})
	if metaFile != nil {
		defer metaFile.Discard()
		if err == nil {
			err = metaFile.Commit()
		}
	}
	if err == nil {
		progress.finish(data.maker)
	}
	return err
}

func (data array[T]) stream(ctx context.Context, w io.Writer, asText bool, progress *progress) (checksum string, err error) {
	sum, text := shard.NewChecksum(), textWriter[T]{w: w, spell: data.appendText}
	// The header waits for the first batch, so that a refused run writes nothing.
	header := data.header.Bytes()
	flushHeader := func() (err error) {
		if !asText && header != nil {
			_, err = w.Write(header)
		}
		header = nil
		return err
	}
	for batch, err := range data.batches {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return "", err
		}
		if asText {
			err = text.write(batch)
		} else if err = flushHeader(); err == nil {
			_, err = io.MultiWriter(sum, w).Write(memview.Bytes(batch))
		}
		if err != nil {
			return "", err
		}
		progress.add(len(batch))
	}
	return shard.FormatChecksum(sum), flushHeader()
}

// unlessEmpty is for a shard of no items, whose Count of 0 would mean all of them.
func unlessEmpty[T any](count uint64, batches iter.Seq2[T, error]) iter.Seq2[T, error] {
	if count == 0 {
		return func(func(T, error) bool) {}
	}
	return batches
}

// inputMeta names an input file, and gives a checksum by which merge knows it.
func inputMeta(key, path string) (meta npy.Meta, err error) {
	err = readInput(path, func(file *os.File) error {
		sum := shard.NewChecksum()
		_, err := io.Copy(sum, file)
		meta = meta.With(key+"_file", path).With(key+"_crc32c", shard.FormatChecksum(sum))
		return err
	})
	return meta, err
}

func onDevice(device fmt.Stringer) string { return "on " + device.String() }
