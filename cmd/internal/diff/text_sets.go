package diff

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/dataset"
)

var (
	valueHeadings = []string{"differ", "fail", "ULP: half", "99%", "worst", "worst absolute", "worst relative"}
	statHeadings  = []string{"least p", "not tested"}
)

// printSet gives a line for each array, and then all about the first that fails.
func (o *Outcome) printSet(table io.Writer) {
	r := o.set
	switch {
	case len(r.arrays) == 0:
		fmt.Fprintf(table, "%s: %s\n", o.Verdict, o.doubt)
		return
	case o.Verdict.Passes():
		fmt.Fprintf(table, "%s: %d arrays\n", o.Verdict, len(r.arrays))
	default:
		fmt.Fprintf(table, "%s: %d of %d arrays\n", o.Verdict, r.count(o.Verdict), len(r.arrays))
	}
	if r.ignored > 0 {
		fmt.Fprintf(table, "not compared: %d more, which are ignored\n", r.ignored)
	}
	r.printArrays(table)
	first := r.first()
	if first == nil {
		return
	}
	fmt.Fprintf(table, "\nfirst: %s\n", first.failure())
	switch {
	case first.values != nil:
		if first.values.Noun != "values" {
			printFields(table, first.values)
		}
		printSpread(table, first.values.Spread)
	case first.distributions != nil && first.Verdict == Different:
		printTests(table, first.distributions)
	}
}

func (r *setReport) printArrays(table io.Writer) {
	var headings []string
	for _, a := range r.arrays {
		if a.distributions != nil {
			headings = statHeadings
		} else if a.values != nil && len(a.values.Fields) > 0 {
			headings = valueHeadings
		}
	}
	fmt.Fprintf(table, "\narray\tverdict\ttype\tshape\t%s\n", strings.Join(headings, "\t"))
	for _, a := range r.arrays {
		// Every line has every cell, or else it would end the table's columns.
		cells := make([]string, len(headings))
		copy(cells, a.cells())
		verdict := string(a.Verdict)
		if a.missingFrom != "" {
			verdict = "missing from " + a.missingFrom
		}
		types, shapes := either(a.types[0], a.types[1]), either(a.shapes[0].String(), a.shapes[1].String())
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", dataset.Printable(a.name), verdict, types, shapes, strings.Join(cells, "\t"))
	}
}

func either(a, b string) string {
	if a == b {
		return a
	}
	return a + " against " + b
}

// cells go under the valueHeadings or the statHeadings.
func (a *arrayOutcome) cells() []string {
	if r := a.distributions; r != nil {
		least := 1.0
		if r.Count != nil {
			least = r.Count.P
		}
		for _, f := range r.Fields {
			least = min(least, f.leastP())
		}
		return []string{fmt.Sprintf("%.3g", least), strings.Join(r.Untested, ", ")}
	}
	if a.values == nil || len(a.values.Fields) == 0 {
		return nil
	}
	all := a.values.total()
	worst, abs := all.worstInWords()
	half, most, rel := "-", "-", fmt.Sprintf("%.3g", all.WorstRel)
	switch s := a.values.Spread; {
	case s == nil:
	case s.measured() == 0:
		worst, abs, rel = "all are NaN or infinite", "-", "-"
	default:
		half, most = fmt.Sprint(min(s.within(0.5), all.WorstULP)), fmt.Sprint(min(s.within(0.99), all.WorstULP))
		if s.Unmeasured > 0 {
			worst += fmt.Sprintf(", and %d NaN or infinite", s.Unmeasured)
		}
	}
	return []string{fmt.Sprint(all.Differ), fmt.Sprint(all.Failed), half, most, worst, abs, rel}
}

// failure names an array that fails, and says how it does.
func (a *arrayOutcome) failure() string {
	name := dataset.Printable(a.name)
	switch {
	case a.missingFrom != "":
		return fmt.Sprintf("%s is missing from %s", name, a.missingFrom)
	case a.mismatch != nil:
		return fmt.Sprintf("%s: %v", name, a.mismatch)
	case a.values != nil && a.values.First != nil:
		return fmt.Sprintf("%s, %v", name, a.values.First)
	case a.values != nil && a.values.Missing != nil:
		return fmt.Sprintf("%s: %v", name, a.values.Missing)
	}
	return fmt.Sprintf("%s: %s", name, cmp.Or(a.doubt, "the distributions differ"))
}
