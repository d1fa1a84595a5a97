package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"math"

	"github.com/lockstep/lockstep/internal/files/atomicfile"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/memview"
)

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

func (data array[T]) items() uint64 { return data.header.DataBytes() / uint64(memview.Size[T]()) }

// leastBytes is the size of a .npy, or that of the shortest text that the data could give.
func (data array[T]) leastBytes(format string) uint64 {
	if format == formatText {
		shortest := data.appendText(nil, make([]T, 1), 0)
		return npy.Shape{data.items(), uint64(len(shortest))}.Count()
	}
	headerBytes := uint64(len(data.header.Bytes()))
	return min(data.header.DataBytes(), math.MaxUint64-headerBytes) + headerBytes
}

// writeArray streams the data while the device makes more, and puts the meta file beside a .npy.
func writeArray[T any](ctx context.Context, a *app, out output, data array[T]) (err error) {
	if out.path == stdoutPath && out.format == formatNPY && isTerminal(a.stdout) {
		return inputerr.Errorf("-o -: a .npy is not for a terminal: redirect it")
	}
	if out.target != "" {
		if err := atomicfile.CheckRoom(out.path, data.leastBytes(out.format)); err != nil {
			return err
		}
	}
	progress := a.startProgress(data.items(), data.noun)
	defer progress.clear()
	switch {
	case out.metaPath != "":
		err = data.writePair(ctx, out, progress)
	case out.format == formatText:
		err = a.writeTo(out.path, func(w io.Writer) error { return data.streamText(ctx, w, progress) })
	default:
		err = a.writeTo(out.path, func(w io.Writer) error { return data.streamNPY(ctx, w, io.Discard, progress) })
	}
	if err == nil {
		progress.finish(data.maker)
	}
	return err
}

// writePair writes a .npy and its meta file. Both are whole before either gets its name.
func (data array[T]) writePair(ctx context.Context, out output, progress *progress) error {
	file, err := atomicfile.Create(out.path)
	if err != nil {
		return err
	}
	defer file.Discard()
	sum := inputfile.NewChecksum()
	if err := data.streamNPY(ctx, file, sum, progress); err != nil {
		return err
	}

	metaFile, err := atomicfile.Create(out.metaPath)
	if err != nil {
		return err
	}
	defer metaFile.Discard()
	meta := data.meta().With("crc32c", inputfile.FormatChecksum(sum))
	if _, err := metaFile.Write(meta.Bytes()); err != nil {
		return err
	}
	if err := atomicfile.CommitPair(ctx, file, metaFile); err != nil {
		return err
	}
	return removeStaleMeta(out.path, out.metaPath)
}

// each passes on the batches until one fails or ctx ends.
func (data array[T]) each(ctx context.Context, progress *progress, take func([]T) error) error {
	for batch, err := range data.batches {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := take(batch); err != nil {
			return err
		}
		progress.add(len(batch))
	}
	return nil
}

func (data array[T]) streamText(ctx context.Context, w io.Writer, progress *progress) error {
	text := textWriter[T]{w: w, spell: data.appendText}
	return data.each(ctx, progress, text.write)
}

// streamNPY also gives the data, without the header, to sum. The header waits for
// the first batch, so that a run that is refused writes nothing.
func (data array[T]) streamNPY(ctx context.Context, w, sum io.Writer, progress *progress) error {
	pending := data.header.Bytes()
	flushHeader := func() (err error) {
		if pending != nil {
			_, err = w.Write(pending)
		}
		pending = nil
		return err
	}
	err := data.each(ctx, progress, func(batch []T) error {
		if err := flushHeader(); err != nil {
			return err
		}
		_, err := io.MultiWriter(sum, w).Write(memview.Bytes(batch))
		return err
	})
	if err != nil {
		return err
	}
	return flushHeader()
}

// unlessEmpty is for a shard of no items, whose Count of 0 would mean all of them.
func unlessEmpty[T any](count uint64, batches iter.Seq2[T, error]) iter.Seq2[T, error] {
	if count == 0 {
		return func(func(T, error) bool) {}
	}
	return batches
}

func onDevice(device fmt.Stringer) string { return "on " + device.String() }
