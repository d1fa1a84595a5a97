package main

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/conformance/cases"
	"github.com/lockstep/lockstep/internal/inputerr"
)

func (a *app) conform() *cobra.Command {
	var opts conformance.Options
	var pattern, path string
	var asJSON, asJUnit bool
	cmd := &cobra.Command{
		Use: "conform", Short: "Prove that the GPU and every CPU path give the same, recorded bits", Args: cobra.NoArgs,
		Example: "  lockstep conform --device cuda --for 5m\n  lockstep conform --junit -o report.xml",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if asJSON && asJUnit {
				return inputerr.Errorf("give --json or --junit, not both")
			}
			all, err := cases.All()
			if err != nil {
				return err
			}
			chosen, err := matching(all, pattern, conformance.Case.String)
			if err != nil {
				return err
			}
			var report *conformance.Report
			opts.Device = a.device
			err = a.writeTo(path, func(w io.Writer) (err error) {
				report, err = conformance.Run(cmd.Context(), chosen, opts)
				switch {
				case err != nil:
					return err
				case asJSON:
					return writeJSON(w, jsonReport(report))
				case asJUnit:
					return writeJUnit(w, report)
				}
				_, err = fmt.Fprintf(w, "%v\n%s", report, verdict(report))
				return err
			})
			if err != nil {
				return err
			}
			if asJSON || asJUnit || path != stdoutPath {
				a.note("%s", strings.TrimSpace(verdict(report)))
			}
			return exitOf(report)
		},
	}
	countFlag(cmd, &opts.Seed, "seed", "", "seed of the random cases")
	cmd.Flags().DurationVar(&opts.For, "for", 0, "keep going for this long, such as 5m, with a new seed each round")
	cmd.Flags().StringVar(&pattern, "run", "", "only the cases whose kernel/name matches this regular expression")
	cmd.Flags().BoolVar(&asJSON, "json", false, "report as JSON")
	cmd.Flags().BoolVar(&asJUnit, "junit", false, "report as JUnit XML")
	cmd.Flags().StringVarP(&path, "output", "o", stdoutPath, "where the report goes")
	return cmd
}

// matching applies a --run flag.
func matching[T any](all []T, pattern string, name func(T) string) ([]T, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, inputerr.Errorf("--run: %w", err)
	}
	example := name(all[0])
	all = slices.DeleteFunc(all, func(each T) bool { return !wanted.MatchString(name(each)) })
	if len(all) == 0 {
		return nil, inputerr.Errorf("--run: %q matches nothing: names look like %s", pattern, example)
	}
	return all, nil
}

func writeJSON[T any](w io.Writer, report T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

// repeatCommand needs no escaping of quotes: the names of the built-in cases have none.
func repeatCommand(r conformance.Result) string {
	return fmt.Sprintf("lockstep conform --device %s --seed %d --run '^%s$'", r.Device, r.Seed, regexp.QuoteMeta(r.Case))
}

func failures(report *conformance.Report) []conformance.Result {
	return slices.DeleteFunc(slices.Clone(report.Results), func(r conformance.Result) bool { return r.Failure == "" })
}

type conformJSON struct {
	Passed bool     `json:"passed"`
	Repeat []string `json:"repeat,omitempty"`
	*conformance.Report
}

func jsonReport(report *conformance.Report) conformJSON {
	out := conformJSON{Passed: report.Err() == nil, Report: report}
	for _, r := range failures(report) {
		out.Repeat = append(out.Repeat, repeatCommand(r))
	}
	return out
}

func verdict(report *conformance.Report) string {
	const shown = 20
	var out strings.Builder
	failed := failures(report)
	for _, r := range failed[:min(len(failed), shown)] {
		fmt.Fprintf(&out, "FAILED %s\n  repeat: %s\n", r.Failure, repeatCommand(r))
	}
	if len(failed) > shown {
		fmt.Fprintf(&out, "and %d more, which --json lists\n", len(failed)-shown)
	}
	if first, last := report.MemoryAfterFirstRound, report.MemoryAtEnd; report.Rounds > 1 {
		fmt.Fprintf(&out, "memory after the first round and after the last: host %d and %d MiB, device %d and %d MiB\n", first.Host>>20, last.Host>>20, first.Device>>20, last.Device>>20)
	}
	fmt.Fprintf(&out, "%d checks passed and %d failed, in %d round(s) from seed %d and %.1f s\n", len(report.Results)-len(failed), len(failed), report.Rounds, report.Seed, report.Seconds)
	if report.NotRun != "" {
		fmt.Fprintf(&out, "%v: %s\n", conformance.ErrNotRun, report.NotRun)
	}
	return out.String()
}

// exitOf tells wrong bits from a device that failed.
func exitOf(report *conformance.Report) error {
	failed := failures(report)
	if slices.ContainsFunc(failed, func(r conformance.Result) bool { return r.Mismatch != nil }) {
		return errDifferent
	} else if len(failed) > 0 {
		return fmt.Errorf("%d checks could not be finished", len(failed))
	}
	return nil
}
