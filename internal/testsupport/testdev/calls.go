package testdev

import (
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"
)

// MedianMicroseconds is a benchmark of whole calls, after one that warms up.
func MedianMicroseconds(b *testing.B, call func()) float64 {
	var times []float64
	for call(); b.Loop(); {
		times = append(times, microsecondsOf(call))
	}
	b.ReportMetric(median(times), "us/call")
	return median(times)
}

// TimesAsFast is a benchmark of two calls by turns, which reports the ratio of their medians.
func TimesAsFast(b *testing.B, ours, theirs func(), unit string) {
	var ofOurs, ofTheirs []float64
	for b.Loop() {
		ofOurs, ofTheirs = append(ofOurs, microsecondsOf(ours)), append(ofTheirs, microsecondsOf(theirs))
	}
	b.ReportMetric(median(ofOurs), "us/call")
	b.ReportMetric(median(ofTheirs)/median(ofOurs), unit)
}

func microsecondsOf(call func()) float64 {
	start := time.Now()
	call()
	return 1e6 * time.Since(start).Seconds()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BesidePeer reports our share of the speed of the program that LOCKSTEP_PEER names, if it names one.
func BesidePeer(b *testing.B, ourMicroseconds float64, arguments ...string) {
	if peer := os.Getenv("LOCKSTEP_PEER"); peer != "" {
		ReportPeer(b, ourMicroseconds, exec.Command(peer, arguments...))
	}
}

// ReportPeer runs a program that prints its time, as in "12.5 us/call".
func ReportPeer(b *testing.B, ourMicroseconds float64, peer *exec.Cmd) {
	theirs := microsecondsIn(b, peer)
	b.ReportMetric(theirs, "us-of-peer")
	b.ReportMetric(100*theirs/ourMicroseconds, "%-of-peer")
}
