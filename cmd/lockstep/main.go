// Command lockstep makes photons and random numbers with the same bits on a
// CUDA GPU and on a CPU, and checks GPUs and files. See docs/commands.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
)

// The exit statuses.
const (
	exitDifferent   = 1
	exitBadInput    = 2
	exitFailure     = 3
	exitInterrupted = 130
)

const interruptedMessage = "lockstep: interrupted"

// errDifferent ends a comparison that has already reported what it found.
var errDifferent = errors.New("a difference was found")

func main() {
	os.Exit(run(untilSignal(), os.Args[1:], os.Stdout, os.Stderr))
}

// app is what every command shares.
type app struct {
	stdout, stderr io.Writer
	device         string
	quiet          bool
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := &app{stdout: stdout, stderr: stderr}
	started := false // an error before that is one of usage
	root := &cobra.Command{
		Use: "lockstep", Short: "Photons and random numbers with the same bits on a CUDA GPU and on a CPU",
		Version: version(), SilenceUsage: true, SilenceErrors: true,
		PersistentPreRun: func(*cobra.Command, []string) { started = true },
	}
	root.PersistentFlags().StringVar(&a.device, "device", "auto", "auto, cpu, cpu:portable, cpu:avx2, cpu:avx512, cpu:neon, cuda or cuda:N")
	root.PersistentFlags().BoolVarP(&a.quiet, "quiet", "q", false, "no progress, notes or summary")
	root.AddCommand(a.event(), a.torch(), a.cerenkov(), a.lookup(), a.rand(), a.states(), a.merge(),
		a.conform(), a.diff(), a.plot(), a.bench(), a.devices(), a.version())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errDifferent):
		return exitDifferent
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, interruptedMessage)
		return exitInterrupted
	case !started:
		fmt.Fprintf(stderr, "lockstep: %v\nSee %s --help.\n", err, cmd.CommandPath())
		return exitBadInput
	}
	fmt.Fprintln(stderr, "lockstep:", err)
	if errors.Is(err, backend.ErrInvalid) || errors.Is(err, backend.ErrOverflow) {
		return exitBadInput
	}
	return exitFailure
}

func (a *app) note(format string, args ...any) {
	if !a.quiet {
		fmt.Fprintf(a.stderr, format+"\n", args...)
	}
}

func (a *app) warn(format string, args ...any) {
	fmt.Fprintf(a.stderr, "warning: "+format+"\n", args...)
}

func (a *app) warnOfAll(warnings []string) {
	for _, warning := range warnings {
		a.warn("%s", warning)
	}
}

// withDevice runs use on the device that --device names.
func (a *app) withDevice(use func(backend.Device) error) error {
	dev, err := lockstep.Open(a.device)
	if err != nil {
		return err
	}
	if reason := dev.Info().Fallback; reason != nil {
		a.note("using the CPU, as %v", reason)
	}
	return cmp.Or(use(dev), dev.Close())
}
