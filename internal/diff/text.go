package diff

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// String gives the report for a person, but for its notes and warnings.
func (o *Outcome) String() string {
	if o.shapes != nil {
		return fmt.Sprintln(o.shapes)
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if o.values != nil {
		printValues(table, o.Verdict, o.values)
	} else {
		printDistributions(table, o.Verdict, o.distributions)
	}
	_ = table.Flush() // a Builder takes everything
	return text.String()
}

func printValues(table io.Writer, verdict Verdict, r *Report) {
	noun, item := "values", "item"
	if r.Photons {
		noun = "photons"
	}
	if r.IDs {
		item = "id"
	}
	if r.Failed == 0 {
		fmt.Fprintf(table, "%s: %d %s\n", verdict, r.Items, noun)
	} else {
		fmt.Fprintf(table, "%s: %d of %d %s\n", verdict, r.Failed, r.Items, noun)
	}
	if r.First != nil {
		fmt.Fprintf(table, "first: %v\n", r.First)
	}
	if m := r.Missing; m != nil {
		fmt.Fprintf(table, "missing: %d photons of %s are not in %s, the first with id %d\n", m.Count, m.Of, m.From, m.First)
	}
	if r.Unused > 0 {
		fmt.Fprintf(table, "not compared: %d more photons of the longer file\n", r.Unused)
	}
	if len(r.Fields) > 0 {
		fmt.Fprintf(table, "\nfield\tdiffer\tfail\tworst ULP\tat %s\tworst absolute\tNaNs\tsigned zeros\n", item)
	}
	for _, f := range r.Fields {
		ulp, item := fmt.Sprint(f.WorstULP), fmt.Sprint(f.WorstItem)
		if f.WorstULP == 0 {
			item = "-"
		} else if !f.Kind.IsFloat() {
			ulp = "integer"
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%s\t%.6g\t%d\t%d\n", f.Name, f.Differ, f.Failed, ulp, item, f.WorstAbs, f.NaNs, f.SignedZeros)
	}
}

func printDistributions(table io.Writer, verdict Verdict, r *StatReport) {
	fmt.Fprintf(table, "%s at the %g level: %d against %d items\n", verdict, Alpha, r.Items[0], r.Items[1])
	fmt.Fprintln(table, "\nfield\tKS\tp\tchi-square/ndf\tp\tverdict")
	for _, f := range r.Fields {
		mark := "ok"
		if f.Differs {
			mark = "DIFFERS"
		}
		fmt.Fprintf(table, "%s\t%.3g\t%.3g\t%.1f/%d\t%.3g\t%s\n", f.Name, f.KS, f.KSP, f.ChiSquare, f.Freedom, f.ChiP, mark)
	}
	for _, f := range r.Fields {
		if f.NotFinite != [2]uint64{} {
			fmt.Fprintf(table, "%s: %d against %d values are NaN or infinite (p = %.3g)\n", f.Name, f.NotFinite[0], f.NotFinite[1], f.NotFiniteP)
		}
	}
}
