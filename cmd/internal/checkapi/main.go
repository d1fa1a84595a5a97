// Command checkapi holds the Go names that the released manual shows, so that a program which follows that manual goes on building.
// Any other name may change. Run it from the top of the module.
//
//	checkapi              fails if a line of testdata/released_api.txt no longer holds
//	checkapi -record DIR  writes that file, from the manual and the code of the release in DIR
//
// Where users gain by a break, delete the name's line, and give the upgrade step in CHANGELOG.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
)

const releasedFile = "testdata/released_api.txt"

func main() {
	release := flag.String("record", "", "the `folder` of a release, whose names are to be held from now on")
	flag.Parse()
	var err error
	if *release != "" {
		err = record(*release)
	} else {
		err = check()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func record(release string) error {
	all, err := exported(release)
	if err != nil {
		return err
	}
	pages, err := readManual(release)
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, name := range pages.shown(all) {
		fmt.Fprintln(&text, name.qualified(), name.signature)
	}
	return os.WriteFile(releasedFile, []byte(text.String()), 0o644)
}

func check() error {
	all, err := exported(".")
	if err != nil {
		return err
	}
	released, err := os.ReadFile(releasedFile)
	if err != nil {
		return err
	}
	if err := breaks(string(released), all); err != nil {
		return err
	}
	fmt.Printf("the %d names that the released manual shows are intact\n", strings.Count(string(released), "\n"))
	return nil
}

// breaks joins an error for each line that the names do not keep.
func breaks(released string, all []name) (err error) {
	now := map[string]name{}
	for _, n := range all {
		now[n.qualified()] = n
	}
	for line := range strings.Lines(released) {
		qualified, was, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch n, exists := now[qualified]; {
		case !exists:
			err = errors.Join(err, fmt.Errorf("%s is gone", qualified))
		case n.signature != was && n.withoutOptions != was:
			err = errors.Join(err, fmt.Errorf("%s was %s, and is %s", qualified, was, n.signature))
		}
	}
	return err
}
