package kernelrt

import (
	"fmt"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/provenance"
)

// Source is a file of the kernel's own package: its text now, unless that is left out, and its digest then.
type Source struct{ Name, Text, Digest string }

// Origin is what a kernel takes from one package.
type Origin = provenance.Origin

func errStale(format string, args ...any) error {
	return fmt.Errorf("%w: %s: run go generate, and build again", backend.ErrKernel, fmt.Sprintf(format, args...))
}

// checker gives the function that each run calls, to learn whether the generated code still is what the program means.
func (d *Definition) checker(compiledFrom string) func() error {
	checkOnce := sync.OnceValue(func() error { return d.checkSources(compiledFrom) })
	return func() error {
		if err := checkOnce(); err != nil {
			return err
		}
		// The vector code comes in an init function, which may be after the first run.
		if !d.Vectors.isOf(d.Generation) {
			return errStale("its assembly and %s are of different generations", provenance.GeneratedFile)
		}
		for _, table := range d.Tables {
			if !table.isUnchanged() {
				return fmt.Errorf("%w: the table %s holds other values than the kernel was compiled with: if the program writes it, pass it in a backend.Buffer; if it was edited, run go generate", backend.ErrKernel, table.name)
			}
		}
		return nil
	}
}

func (d *Definition) checkSources(compiledFrom string) error {
	switch {
	case d.Version > Version:
		return fmt.Errorf("%w: a newer lockstep-gen wrote it, in form %d, and this lockstep knows form %d: update lockstep, or run go generate", backend.ErrKernel, d.Version, Version)
	case d.Version < Version:
		return errStale("an older lockstep-gen wrote it")
	case d.PTX != "" && !strings.Contains(d.PTX, kernelabi.GenerationNote(d.Generation)):
		return errStale("its PTX and %s are of different generations", provenance.GeneratedFile)
	}
	const changed = "%s has changed since the kernel was generated"
	for _, source := range d.Sources {
		if EmbedsSources && kernelabi.Digest([]byte(source.Text)) != source.Digest {
			return errStale(changed, source.Name)
		}
	}
	if path := provenance.ChangedFile(d.Origins, compiledFrom); path != "" {
		return errStale(changed, path)
	}
	return nil
}
