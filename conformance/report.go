package conformance

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/lockstep/lockstep/backend"
)

// Report is the outcome of Run.
type Report struct {
	Devices []backend.Info `json:"devices"`
	// NotRun is why no GPU was checked, or empty if one was.
	NotRun  string   `json:"cuda_not_run,omitempty"`
	Seed    uint64   `json:"seed"`
	Rounds  int      `json:"rounds"`
	Seconds float64  `json:"seconds"`
	Results []Result `json:"results"`

	MemoryAfterFirstRound Memory `json:"memory_after_first_round"`
	MemoryAtEnd           Memory `json:"memory_at_end"`
}

// Memory is the bytes in use by this process, and on the first device.
type Memory struct {
	Host   int `json:"host"`
	Device int `json:"device"`
}

// Result is one case on one device.
type Result struct {
	Kernel   string  `json:"kernel"`
	Case     string  `json:"case"`
	Device   string  `json:"device"`
	Recorded bool    `json:"recorded"` // it was held to a result recorded on a GPU
	Runs     int     `json:"runs"`
	Seconds  float64 `json:"seconds"`
	Seed     uint64  `json:"seed"` // of the last run
	// Failure is empty if it passed. Mismatch is set if the failure is one.
	Failure  string    `json:"failure,omitempty"`
	Mismatch *Mismatch `json:"mismatch,omitempty"`

	err error
}

// Err joins the failures, and is nil if all that ran passed.
func (r *Report) Err() error {
	var failures []error
	for _, result := range r.Results {
		failures = append(failures, result.err)
	}
	return errors.Join(failures...)
}

// String lists the devices, and gives a table by kernel.
func (r *Report) String() string {
	var out strings.Builder
	for _, info := range r.Devices {
		fmt.Fprintf(&out, "%v, %s\n", info, info.Driver)
	}
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nkernel\tcases\trecorded")
	if r.NotRun != "" {
		fmt.Fprint(table, "\tcuda")
	}
	for _, info := range r.Devices {
		fmt.Fprint(table, "\t", info.Name)
	}
	var kernels []string
	for _, result := range r.Results {
		if !slices.Contains(kernels, result.Kernel) {
			kernels = append(kernels, result.Kernel)
			fmt.Fprint(table, "\n", strings.Join(r.row(result.Kernel), "\t"))
		}
	}
	fmt.Fprintln(table)
	_ = table.Flush() // a Builder does not fail
	return out.String()
}

func (r *Report) row(kernel string) []string {
	cases, recorded, failed := 0, 0, map[string]int{}
	for _, result := range r.Results {
		if result.Kernel != kernel {
			continue
		}
		cases++
		if result.Recorded {
			recorded++
		}
		if result.Failure != "" {
			failed[result.Device]++
		}
	}
	cells := []string{kernel, fmt.Sprint(cases / len(r.Devices)), fmt.Sprint(recorded / len(r.Devices))}
	if r.NotRun != "" {
		cells = append(cells, "not run")
	}
	for _, info := range r.Devices {
		if n := failed[info.Name]; n > 0 {
			cells = append(cells, fmt.Sprintf("%d FAILED", n))
		} else {
			cells = append(cells, "ok")
		}
	}
	return cells
}
