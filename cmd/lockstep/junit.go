package main

import (
	"encoding/xml"
	"fmt"
	"io"

	"github.com/lockstep/lockstep/conformance"
)

type junitSuites struct {
	XMLName xml.Name     `xml:"testsuites"`
	Suites  []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string     `xml:"classname,attr"`
	Name    string     `xml:"name,attr"`
	Time    string     `xml:"time,attr,omitempty"`
	Failure *junitNote `xml:"failure"`
	Error   *junitNote `xml:"error"`
	Skipped *junitNote `xml:"skipped"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit gives a suite for each device, and a skipped one for a GPU that was not run.
// Wrong bits are a failure, and a check that could not be finished is an error.
func writeJUnit(w io.Writer, report *conformance.Report) error {
	var all junitSuites
	if report.NotRun != "" {
		skipped := junitCase{Class: "cuda", Name: "all kernels", Skipped: &junitNote{Message: fmt.Sprintf("%v: %s", conformance.ErrNotRun, report.NotRun)}}
		all.Suites = append(all.Suites, junitSuite{Name: "cuda", Tests: 1, Skipped: 1, Cases: []junitCase{skipped}})
	}
	for _, info := range report.Devices {
		suite := junitSuite{Name: fmt.Sprintf("%v, %s", info, info.Driver)}
		for _, r := range report.Results {
			if r.Device != info.Name {
				continue
			}
			c := junitCase{Class: r.Device + "." + r.Kernel, Name: r.Case, Time: fmt.Sprintf("%.3f", r.Seconds)}
			note := &junitNote{r.Failure, "repeat: " + repeatCommand(r)}
			switch {
			case r.Mismatch != nil:
				c.Failure = note
				suite.Failures++
			case r.Failure != "":
				c.Error = note
				suite.Errors++
			}
			suite.Cases = append(suite.Cases, c)
			suite.Tests++
		}
		all.Suites = append(all.Suites, suite)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
