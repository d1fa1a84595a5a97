package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/lockstep/internal/shard"
	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
)

// runMeta is a meta file's lines for a run with these parameters, less the checksum.
func runMeta(cmd *cobra.Command, part shard.Shard, device string, parameters ...npy.Meta) npy.Meta {
	head := npy.Meta{}.With("lockstep_format", shard.Format).With("version", version()).With("command", cmd.Name())
	meta := append(head, slices.Concat(parameters...)...)
	return meta.With("shard", part.String()).With("device", device)
}

// flagMeta records the values of flags under their own names.
func flagMeta(cmd *cobra.Command, names ...string) (meta npy.Meta) {
	for _, name := range names {
		meta = meta.With(name, cmd.Flags().Lookup(name).Value.String())
	}
	return meta
}

// inputMeta names an input that has been read, and gives the checksum by which merge knows it.
func inputMeta(key, path string, input *inputfile.File) (npy.Meta, error) {
	checksum, err := input.Checksum()
	return npy.Meta{}.With(key+"_file", path).With(key+"_crc32c", checksum), err
}

// readInput gives what read makes of an input, and its inputMeta.
func readInput[T any](key, path string, read func(*inputfile.File) (T, error)) (content T, meta npy.Meta, err error) {
	file, err := inputfile.OpenSummed(path)
	if err != nil {
		return content, nil, err
	}
	defer file.Close()
	content, err = read(file)
	if err == nil {
		meta, err = inputMeta(key, path, file)
	}
	return content, meta, err
}
