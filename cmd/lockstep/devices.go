package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep"
)

func (a *app) table() *tabwriter.Writer { return tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0) }

func (a *app) devices() *cobra.Command {
	return &cobra.Command{
		Use: "devices", Short: "List the GPUs and the CPU's code paths", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			infos, noGPU := lockstep.Devices()
			table := a.table()
			fmt.Fprintln(table, "device\tmodel\tunits\tmemory\tdriver")
			for _, info := range infos {
				fmt.Fprintf(table, "%s\t%s\t%d\t%.1f GiB\t%s\n", info.Name, info.Model, info.Units, float64(info.Memory)/(1<<30), info.Driver)
			}
			err := table.Flush()
			if noGPU != nil {
				a.note("%v", noGPU)
			}
			return err
		},
	}
}

// release is set by the linker for archives.
var release string

func version() string {
	var installed string
	if info, ok := debug.ReadBuildInfo(); ok {
		installed = info.Main.Version
	}
	return cmp.Or(release, installed, "(devel)")
}

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintf(a.stdout, "lockstep %s, %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
