package diff

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// String gives the report for a person, but for its notes and warnings.
func (o *Outcome) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	switch {
	case o.mismatch != nil:
		fmt.Fprintln(table, o.mismatch)
	case o.values != nil:
		o.printValues(table)
	case o.distributions != nil:
		o.printDistributions(table)
	default:
		o.printSet(table)
	}
	_ = table.Flush() // a Builder takes everything
	var trimmed strings.Builder
	for line := range strings.Lines(text.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

func (o *Outcome) printValues(table io.Writer) {
	r := o.values
	switch o.Verdict {
	case Inconclusive:
		fmt.Fprintf(table, "%s: %s\n", o.Verdict, o.doubt)
	case Different:
		fmt.Fprintf(table, "%s: %d of %d %s\n", o.Verdict, r.Failed, r.Items, r.Noun)
	default:
		fmt.Fprintf(table, "%s: %d %s\n", o.Verdict, r.Items, r.Noun)
	}
	if r.First != nil {
		fmt.Fprintf(table, "first: %v\n", r.First)
	}
	if r.Missing != nil {
		fmt.Fprintf(table, "missing: %v\n", r.Missing)
	}
	if r.Unused > 0 {
		fmt.Fprintf(table, "not compared: %d more photons of the longer file\n", r.Unused)
	}
	printFields(table, r)
	printSpread(table, r.Spread)
}

func (m *Missing) String() string {
	return fmt.Sprintf("%d photons of %s are not in %s, the first with id %d", m.Count, m.Of, m.From, m.First)
}

func printFields(table io.Writer, r *Report) {
	item := "item"
	if r.IDs {
		item = "id"
	}
	if len(r.Fields) > 0 {
		fmt.Fprintf(table, "\nfield\tdiffer\tfail\tworst ULP\tat %s\tworst absolute\tNaNs\tsigned zeros\n", item)
	}
	for _, f := range r.Fields {
		at := fmt.Sprint(f.WorstItem)
		if f.WorstULP == 0 {
			at = "-"
		}
		ulp, abs := f.worstInWords()
		fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%s\t%s\t%d\t%d\n", f.Name, f.Differ, f.Failed, ulp, at, abs, f.NaNs, f.SignedZeros)
	}
	if r.Spread != nil {
		fmt.Fprintf(table, "worst relative difference: %.3g\n", r.total().WorstRel)
	}
}

// worstInWords gives the distance of integers in full.
func (f *FieldReport) worstInWords() (ulp, abs string) {
	if !f.IsFloat {
		return "integer", fmt.Sprint(f.WorstULP)
	}
	return fmt.Sprint(f.WorstULP), fmt.Sprintf("%.6g", f.WorstAbs)
}

func printSpread(table io.Writer, s *Spread) {
	if s == nil {
		return
	}
	fmt.Fprintln(table, "\nULP apart\tfloats\tso far")
	var sum uint64
	all := s.measured() + s.Unmeasured
	for _, row := range joinedRows(s.bins()) {
		sum += row.Count
		apart := fmt.Sprint(row.To)
		if row.From < row.To {
			apart = fmt.Sprintf("%d to %d", row.From, row.To)
		}
		fmt.Fprintf(table, "%s\t%d\t%s\n", apart, row.Count, percentage(sum, all))
	}
	if s.Unmeasured > 0 {
		fmt.Fprintf(table, "NaN or infinite\t%d\t%s\n", s.Unmeasured, percentage(all, all))
	}
}

// joinedRows keeps the table short. Beyond 2 ULP, a row goes on until it has a tenth of the floats that differ.
func joinedRows(bins []spreadBin) (rows []spreadBin) {
	var differing uint64
	for _, bin := range bins {
		if bin.From > 0 {
			differing += bin.Count
		}
	}
	for _, bin := range bins {
		if last := len(rows) - 1; last >= 0 && rows[last].From > 2 && rows[last].Count < differing/10 {
			rows[last].To, rows[last].Count = bin.To, rows[last].Count+bin.Count
		} else {
			rows = append(rows, bin)
		}
	}
	return rows
}

// percentage gives 100% only for the whole.
func percentage(part, whole uint64) string {
	percent := 100 * float64(part) / float64(whole)
	if part < whole {
		percent = min(percent, 99.99)
	}
	return fmt.Sprintf("%.2f%%", percent)
}

func (o *Outcome) printDistributions(table io.Writer) {
	r := o.distributions
	fmt.Fprintf(table, "%s at the %.3g level: %d against %d items\n", o.Verdict, r.Level, r.Items[0], r.Items[1])
	if o.doubt != "" {
		fmt.Fprintln(table, o.doubt)
	}
	printTests(table, r)
}

func printTests(table io.Writer, r *StatReport) {
	mark := func(differs bool) string {
		switch {
		case differs:
			return "DIFFERS"
		case min(r.Values[0], r.Values[1]) < fewestValues:
			return "too few"
		}
		return "ok"
	}
	fmt.Fprintln(table, "\nfield\tKS\tp\tchi-square/ndf\tp\tverdict")
	for _, f := range r.Fields {
		fmt.Fprintf(table, "%s\t%.3g\t%.3g\t%.1f/%d\t%.3g\t%s\n", f.Name, f.KS, f.KSP, f.ChiSquare, f.Freedom, f.ChiP, mark(f.Differs))
	}
	for _, f := range r.Fields {
		if f.NotFinite != [2]uint64{} {
			fmt.Fprintf(table, "%s: %d against %d values are NaN or infinite (p = %.3g)\n", f.Name, f.NotFinite[0], f.NotFinite[1], f.NotFiniteP)
		}
	}
	if r.Count != nil {
		fmt.Fprintf(table, "count: %d against %d photons, as Poisson counts (p = %.3g): %s\n", r.Items[0], r.Items[1], r.Count.P, mark(r.Count.Differs))
	}
	if len(r.Untested) > 0 {
		fmt.Fprintf(table, "not tested: %s\n", strings.Join(r.Untested, ", "))
	}
}
