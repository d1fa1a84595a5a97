package main

import (
	"fmt"
	"testing"
)

func TestOnlyWhatTheManualShowsIsHeld(t *testing.T) {
	all := []name{
		{pkg: "p", top: "Open", signature: "func() *p.File"},
		{pkg: "p", top: "Bare", signature: "func()"},
		{pkg: "p", top: "Hidden", signature: "type"},
		{pkg: "p", top: "Hidden", member: "Close", signature: "func()"},
		{pkg: "p", top: "File", member: "Close", signature: "func()"},
		{pkg: "p", top: "File", member: "Seek", signature: "func()"},
		{pkg: "q", top: "Bare", signature: "func()"},
	}
	page := newPage("Hidden is prose. Call `p.Open` or `Bare`.\n```go\nf.Close()\n```\n```sh\np.Hidden\n```\n")
	var got []string
	for _, n := range (manual{page}).shown(all) {
		got = append(got, n.qualified())
	}
	if fmt.Sprint(got) != "[p.Open p.Bare p.File.Close]" {
		t.Errorf("got %v", got)
	}
}

func TestWhatCountsAsABreak(t *testing.T) {
	const released = "p.Gone func()\np.Changed func(int)\np.HasOptions func(int)\np.Same type\n"
	now := []name{
		{pkg: "p", top: "Changed", signature: "func(uint)"},
		{pkg: "p", top: "HasOptions", signature: "func(int, ...p.Option)", withoutOptions: "func(int)"},
		{pkg: "p", top: "Same", signature: "type"},
	}
	if got := fmt.Sprint(breaks(released, now)); got != "p.Gone is gone\np.Changed was func(int), and is func(uint)" {
		t.Errorf("got %s", got)
	}
}
