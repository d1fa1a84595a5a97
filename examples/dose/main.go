// Command dose finds where a phantom of voxels absorbs a beam of light, and which photons come back to a detector.
// The result is the same on every device, and however the photons are split into parts.
//
//	dose -photons 1000000 -o dose.tally                          one run
//	dose -photons 1000000 -part 3 -parts 10 -o part-3.tally      one part of it, as in dose.sbatch
//	dose -photons 1000000 -o dose.tally part-*.tally             merges the parts
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

// job is what the command line asks for.
type job struct {
	photons, part, parts, seed uint64
	output                     string
	toMerge                    []string
}

func main() {
	log.SetFlags(0)
	var j job
	flag.Uint64Var(&j.photons, "photons", 200_000, "of the whole run")
	flag.Uint64Var(&j.part, "part", 0, "the part to make, from 0")
	flag.Uint64Var(&j.parts, "parts", 1, "of the whole run")
	flag.Uint64Var(&j.seed, "seed", 1, "of the whole run")
	flag.StringVar(&j.output, "o", "", "save the tally in this `file`")
	device := flag.String("device", "auto", "such as cuda or cpu")
	flag.Parse()
	j.toMerge = flag.Args()

	dev, err := lockstep.Open(*device)
	if err == nil {
		err = errors.Join(j.do(context.Background(), dev, os.Stdout), dev.Close())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (j job) do(ctx context.Context, dev backend.Device, report io.Writer) error {
	dose, err := reduce.NewTally[float32](dev, "dose", cells)
	if err != nil {
		return err
	}
	defer dose.Close()
	if len(j.toMerge) > 0 {
		err = j.merge(ctx, dose)
	} else {
		err = j.simulate(ctx, dev, dose, report)
	}
	if err != nil {
		return err
	}
	sums, err := dose.Sums(ctx)
	if err != nil {
		return err
	}
	isWhole := sums[photonsCell] == float64(j.photons) && sums[marksCell] == float64(mark(j.seed, j.photons)-mark(j.seed, 0))
	if len(j.toMerge) > 0 && !isWhole {
		return fmt.Errorf("the parts, with %.0f photons, are not the run of -photons %d -seed %d: one is missing, given twice, or of another run", sums[photonsCell], j.photons, j.seed)
	}
	describe(report, sums)
	if j.output == "" {
		return nil
	}
	return save(ctx, dose, j.output)
}

func (j job) simulate(ctx context.Context, dev backend.Device, dose reduce.Tally[float32], report io.Writer) error {
	if j.part >= j.parts {
		return fmt.Errorf("-part is %d, but must be below -parts, which is %d", j.part, j.parts)
	}
	start := func(part uint64) uint64 { return j.photons/j.parts*part + min(part, j.photons%j.parts) }
	var paths reduce.Accumulator
	err := withTumour().shine(ctx, dev, dose, j.seed, start(j.part), start(j.part+1), func(hits []hit) error {
		lengths := make([]float64, len(hits))
		for k, h := range hits {
			lengths[k] = float64(h.Path)
		}
		return paths.Add(lengths...)
	})
	if err == nil {
		fmt.Fprintf(report, "%d photons reached the detector, after %.4f mm on average\n", paths.Count(), paths.Mean())
	}
	return err
}

func (j job) merge(ctx context.Context, dose reduce.Tally[float32]) error {
	for _, path := range j.toMerge {
		part, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(dose.Merge(ctx, part), part.Close()); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func describe(report io.Writer, sums []float64) {
	var inTumour, elsewhere float64
	for voxel, label := range withTumour().labels {
		if label == 1 {
			inTumour += sums[voxel]
		} else {
			elsewhere += sums[voxel]
		}
	}
	fmt.Fprintf(report, "of %.0f photons, the tumour absorbed %.4f and the rest of the phantom %.4f\n", sums[photonsCell], inTumour, elsewhere)
}

// save writes aside and then renames, so that a task which is killed leaves no part that is cut short.
func save(ctx context.Context, dose reduce.Tally[float32], path string) error {
	aside := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".partial")
	file, err := os.Create(aside)
	if err != nil {
		return err
	}
	if err := errors.Join(dose.Save(ctx, file), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(aside))
	}
	return os.Rename(aside, path)
}
