package conformance_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/ranges"
)

func Example() {
	c := conformance.Case{Kernel: "rangeIota", Run: func(t *conformance.Trial) error {
		return ranges.IotaInto(t.Context, conformance.Output[uint32](t, "values", 1000), t.Rand.Uint32N(99))
	}}
	report, err := conformance.Run(context.Background(), []conformance.Case{c}, conformance.Options{Device: "cpu"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("failures: %v; no GPU was checked, as %s\n", report.Err(), report.NotRun)
	// Output: failures: <nil>; no GPU was checked, as only the CPU was asked for
}
