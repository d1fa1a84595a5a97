package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/backend/cuda"
	"github.com/lockstep/lockstep/conformance/internal/ptxspy"
	"github.com/lockstep/lockstep/internal/files/atomicfile"
	"github.com/lockstep/lockstep/internal/files/text"
	"github.com/lockstep/lockstep/internal/inputerr"
)

const digestsFormat = 1

// digestFile is what a GPU gave for some cases, with seed 0.
type digestFile struct {
	Format int                    `json:"lockstep_digests"`
	Cases  map[string]caseDigests `json:"cases"`
}

type caseDigests struct {
	Card    string            `json:"card"`
	Driver  string            `json:"driver"`
	Outputs []string          `json:"sha256"`
	PTX     map[string]string `json:"ptx_sha256"` // of the kernels that it launched
}

// RecordDigests runs the cases on the first GPU, and writes the SHA-256 of each
// output into a JSON file for CheckDigests. Other cases that the file has are
// kept. The twins are not run, so a wrong one can be mended later, without a GPU.
// If there is no GPU, the error matches backend.ErrUnavailable.
func RecordDigests(ctx context.Context, path string, cases ...Case) error {
	driver, err := cuda.NewDriver(cuda.Options{})
	if err != nil {
		return err
	}
	return recordOn(ctx, driver, path, cases)
}

func recordOn(ctx context.Context, driver backend.Driver, path string, cases []Case) (err error) {
	spy := &ptxspy.Driver{Driver: driver}
	dev := backend.NewDevice(spy)
	defer func() { err = errors.Join(err, dev.Close()) }()
	if err := checkNames(cases); err != nil {
		return err
	}
	file, err := readDigests(path)
	if errors.Is(err, os.ErrNotExist) {
		file = digestFile{Format: digestsFormat, Cases: map[string]caseDigests{}}
	} else if err != nil {
		return err
	}
	for _, c := range cases {
		outputs, err := repeatableDigests(ctx, dev, c)
		if err != nil {
			return err
		}
		file.Cases[c.String()] = caseDigests{dev.Info().Model, dev.Info().Driver, outputs, spy.Take()}
	}
	content, err := json.MarshalIndent(file, "", "\t")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.WriteFile(path, append(content, '\n'))
}

// repeatableDigests holds a device to itself, which finds unwritten items, stray writes and races.
func repeatableDigests(ctx context.Context, dev backend.Device, c Case) (digests []string, err error) {
	c.Recorded = nil
	j := newJudge(ctx, c, dev, 0)
	if err := j.check(dev); err != nil {
		return nil, err
	}
	outputs, err := j.want()
	for _, o := range outputs {
		digests = append(digests, digest(o.data()))
	}
	return digests, err
}

// CheckDigests holds each CPU path, and the first GPU if there is one, to what
// RecordDigests wrote. So without a GPU it still proves that the twins give a
// GPU's bits. If all passed, but there is no GPU and a kernel's PTX is not the
// one that was recorded, the error matches ErrNotRun: record again.
func CheckDigests(ctx context.Context, path string, cases ...Case) error {
	if err := checkNames(cases); err != nil {
		return err
	}
	file, err := readDigests(path)
	if err != nil {
		return err
	}
	cases = slices.Clone(cases)
	for i, c := range cases {
		outputs := file.Cases[c.String()].Outputs
		if len(outputs) == 0 {
			return inputerr.Errorf("%s has no digests of %v: record them on a GPU, with RecordDigests", path, c)
		}
		cases[i].Recorded = &Recording{SHA256: outputs, hasAllOutputs: true}
	}
	report, err := Run(ctx, cases, Options{})
	switch {
	case err != nil:
		return err
	case report.Err() != nil || report.NotRun == "":
		return report.Err()
	}
	changed, err := file.changedKernels(ctx, cases)
	if err != nil || len(changed) == 0 {
		return err
	}
	return fmt.Errorf("%w: the twins match %s, but the PTX of %s has changed since it was recorded", ErrNotRun, path, strings.Join(changed, ", "))
}

func checkNames(cases []Case) error {
	seen := map[string]bool{}
	for _, c := range cases {
		if seen[c.String()] {
			return inputerr.Errorf("two cases are called %v: give each a Name", c)
		}
		seen[c.String()] = true
	}
	if len(cases) == 0 {
		return errNoCases
	}
	return nil
}

func readDigests(path string) (file digestFile, err error) {
	source, err := os.Open(path)
	if err != nil {
		return file, inputerr.Errorf("%w: RecordDigests makes it, on a GPU", err)
	}
	defer source.Close()
	err = json.NewDecoder(text.Decode(source)).Decode(&file)
	switch {
	case file.Format > digestsFormat:
		return file, inputerr.Errorf("%s: lockstep_digests: %d needs a newer lockstep", path, file.Format)
	case err != nil:
		return file, inputerr.Errorf("%s is not a file of digests: %w", path, err)
	case file.Format != digestsFormat || file.Cases == nil:
		return file, inputerr.Errorf("%s is not a file of digests: it lacks lockstep_digests or cases", path)
	}
	return file, nil
}

// changedKernels runs the cases once more, to see which kernels they launch.
func (file digestFile) changedKernels(ctx context.Context, cases []Case) (names []string, err error) {
	driver, err := cpu.NewDriver(cpu.Options{})
	if err != nil {
		return nil, err
	}
	spy := &ptxspy.Driver{Driver: driver}
	dev := backend.NewDevice(spy)
	defer func() { err = errors.Join(err, dev.Close()) }()
	changed := map[string]bool{}
	for _, c := range cases {
		if _, err := c.try(ctx, dev, 0, poisonOfDevice); err != nil {
			return nil, err
		}
		for kernel, now := range spy.Take() {
			if now != file.Cases[c.String()].PTX[kernel] {
				changed[kernel] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(changed)), nil
}
