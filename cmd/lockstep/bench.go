package main

import (
	"context"
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/cmd/lockstep/internal/bench"
	"github.com/lockstep/lockstep/internal/files/count"
	"github.com/lockstep/lockstep/internal/inputerr"
)

const maxWorkers = 4096

type benchCommand struct {
	*app
	pattern, path    string
	size, workers    uint64
	asJSON, portable bool
}

type benchReport struct {
	Version string         `json:"version"`
	Device  backend.Info   `json:"device"`
	Results []bench.Result `json:"results"`
}

func (a *app) bench() *cobra.Command {
	c := &benchCommand{app: a}
	cmd := &cobra.Command{
		Use: "bench", Short: "Time every kernel beside the hardware's limit, measured in the same run", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := matching(bench.All(), c.pattern, func(b bench.Benchmark) string { return b.Name })
			switch {
			case err != nil:
				return err
			case c.size > 0 && (c.size < bench.MinSize || c.size > bench.MaxSize):
				return inputerr.Errorf("--size: %d is outside %d to %d bytes", c.size, bench.MinSize, bench.MaxSize)
			case c.workers > maxWorkers:
				return inputerr.Errorf("--workers: %d is more than %d", c.workers, maxWorkers)
			}
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(int(c.workers))) // 0 changes nothing
			return c.withDevice(func(dev backend.Device) error {
				return c.writeTo(c.path, func(w io.Writer) error { return c.run(cmd.Context(), w, dev, list) })
			})
		},
	}
	cmd.Flags().StringVar(&c.pattern, "run", "", "only the benchmarks whose name matches this regular expression")
	countFlag(cmd, &c.size, "size", "", "bytes of output (default 4 GiB on a GPU, 256 MiB on the CPU)")
	countFlag(cmd, &c.workers, "workers", "", "CPU cores to use (default all)")
	cmd.Flags().BoolVar(&c.portable, "portable", false, "also time portable Go, and give the gain over it")
	cmd.Flags().BoolVar(&c.asJSON, "json", false, "report as JSON")
	cmd.Flags().StringVarP(&c.path, "output", "o", stdoutPath, "where the report goes")
	return cmd
}

func (c *benchCommand) run(ctx context.Context, w io.Writer, dev backend.Device, list []bench.Benchmark) (err error) {
	report, size := benchReport{Version: version(), Device: dev.Info()}, int(c.size)
	if size == 0 {
		size = bench.DefaultSize(dev.Info())
	}
	var portable backend.Device
	if c.portable {
		portable, err = cpu.Open(cpu.Options{Path: backend.Portable})
		if err != nil {
			return err
		}
		defer portable.Close()
	}
	table := w
	if c.asJSON {
		table = io.Discard
	}
	const columns = "%-32s %9s %10s %11s  %-11s %11s %8s%s\n"
	fmt.Fprintf(table, "%v, %s, %d units\n\n", report.Device, report.Device.Driver, report.Device.Units)
	fmt.Fprintf(table, columns, "benchmark", "time", "items", "bytes", "limit", "its speed", "of limit", "")
	for _, b := range list {
		r, err := b.Measure(ctx, dev, portable, size)
		if err != nil {
			return fmt.Errorf("%s: %w", b.Name, err)
		}
		gain := ""
		if c.portable {
			gain = fmt.Sprintf("  %.1f x portable", r.TimesPortable)
		}
		items := count.Scaled(float64(r.Items)/r.Seconds) + "/s"
		moved := count.Scaled(float64(r.Bytes)/r.Seconds) + "B/s"
		limit := count.Scaled(r.LimitBytesPerSecond) + "B/s"
		share := fmt.Sprintf("%.1f%%", 100*r.OfLimit)
		if _, err := fmt.Fprintf(table, columns, r.Name, duration(r.Seconds), items, moved, r.Limit, limit, share, gain); err != nil {
			return err
		}
		report.Results = append(report.Results, r)
	}
	if c.asJSON {
		return writeJSON(w, report)
	}
	return nil
}

func duration(seconds float64) string {
	switch {
	case seconds < 0.9995e-3:
		return fmt.Sprintf("%.3g µs", seconds*1e6)
	case seconds < 0.9995:
		return fmt.Sprintf("%.3g ms", seconds*1e3)
	}
	return fmt.Sprintf("%.3g s", seconds)
}
