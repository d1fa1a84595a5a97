package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/lockstep/internal/shard"
	"github.com/lockstep/lockstep/internal/files/count"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/sphoton"
)

// countValue takes 1000000, 1e6, 1M and M1.
type countValue uint64

func (c *countValue) String() string { return fmt.Sprint(uint64(*c)) }
func (c *countValue) Type() string   { return "N" }

func (c *countValue) Set(text string) error {
	n, err := count.Parse(text)
	*c = countValue(n)
	return err
}

func countFlag(cmd *cobra.Command, target *uint64, name, short, usage string) {
	cmd.Flags().VarP((*countValue)(target), name, short, usage)
}

// choiceValue is one of some words, in any letter case.
type choiceValue struct {
	target  *string
	choices []string
}

func (c choiceValue) String() string { return *c.target }
func (c choiceValue) Type() string   { return strings.Join(c.choices, "|") }

func (c choiceValue) Set(text string) error {
	*c.target = strings.ToLower(text)
	if !slices.Contains(c.choices, *c.target) {
		return fmt.Errorf("use %s", strings.Join(c.choices, ", "))
	}
	return nil
}

// choiceFlag defaults to the first choice.
func choiceFlag(cmd *cobra.Command, target *string, name, usage string, choices ...string) {
	*target = choices[0]
	cmd.Flags().Var(choiceValue{target, choices}, name, usage)
}

// vectorValue is a fixed number of floats, split by commas.
type vectorValue []float64

func (v vectorValue) Type() string { return "numbers" }

func (v vectorValue) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint([]float64(v)), "[]"), " ", ",")
}

func (v vectorValue) Set(text string) error {
	fields := strings.Fields(strings.ReplaceAll(strings.Trim(text, "[]"), ",", " "))
	if len(fields) != len(v) {
		return fmt.Errorf("needs %d numbers split by commas, but has %d", len(v), len(fields))
	}
	for i, field := range fields {
		number, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return fmt.Errorf("%q is not a number", field)
		}
		v[i] = number
	}
	return nil
}

func shardFlag(cmd *cobra.Command, target *shard.Shard) {
	*target = shard.Whole
	cmd.Flags().Var(target, "shard", "make only part I, from 0, of N contiguous parts")
}

// photonFlags choose the random numbers and the ids of a photon source.
type photonFlags struct {
	cmd  *cobra.Command
	opts sphoton.Options
	out  output
}

func (f *photonFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	countFlag(cmd, &f.opts.Seed, "seed", "", "Philox seed")
	countFlag(cmd, &f.opts.Offset, "offset", "", "Philox offset")
	countFlag(cmd, &f.opts.Event, "event", "", "event number; each moves the offset on by 100000")
	countFlag(cmd, &f.opts.First, "first", "", "first photon id")
	countFlag(cmd, &f.opts.Count, "count", "", "number of photon ids (default: up to the last)")
	f.out.register(cmd, true)
	shardFlag(cmd, &f.out.shard)
}

// window gives this shard's options, for a source of so many ids, and the meta
// lines of the whole run. A Count of 0 here means none.
func (f *photonFlags) window(ids uint64) (sphoton.Options, npy.Meta, error) {
	if !f.cmd.Flags().Changed("count") {
		if f.opts.First > ids {
			return f.opts, nil, inputerr.Errorf("first: id %d lies past the source's %d photons", f.opts.First, ids)
		}
		f.opts.Count = ids - f.opts.First
	}
	if f.opts.Count > 0 && f.opts.First+f.opts.Count-1 < f.opts.First {
		return f.opts, nil, inputerr.Errorf("count: %d ids from %d run past 2^64", f.opts.Count, f.opts.First)
	}
	part := f.opts
	part.First, part.Count = f.out.shard.Window(f.opts.Count)
	part.First += f.opts.First
	_, err := part.StreamOffset()
	return part, flagMeta(f.cmd, "seed", "offset", "event", "first", "count"), err
}
