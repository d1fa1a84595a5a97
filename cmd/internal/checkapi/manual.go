package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// page is the code on one page of the manual.
type page struct {
	// qualified has each pair of words with a dot between them, and words has every word.
	qualified, words map[string]bool
	// bare has the words that stand within prose with nothing before them, as the second does in `backend.Input` and `Output`.
	bare map[string]bool
}

type manual []page

var (
	goBlock  = regexp.MustCompile("(?s)```go\n.*?```")
	anyBlock = regexp.MustCompile("(?s)```.*?```")
	span     = regexp.MustCompile("`[^`]+`")
	dotted   = regexp.MustCompile(`\w+(\.\w+)*`)
)

func readManual(module string) (pages manual, err error) {
	paths, err := filepath.Glob(filepath.Join(module, "docs", "*.md"))
	if err != nil {
		return nil, err
	}
	for _, path := range append(paths, filepath.Join(module, "README.md")) {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		pages = append(pages, newPage(string(text)))
	}
	return pages, nil
}

func newPage(text string) page {
	p := page{map[string]bool{}, map[string]bool{}, map[string]bool{}}
	spans := strings.Join(span.FindAllString(anyBlock.ReplaceAllString(text, ""), -1), " ")
	for _, chain := range dotted.FindAllString(spans, -1) {
		first, _, _ := strings.Cut(chain, ".")
		p.bare[first] = true
	}
	for _, chain := range dotted.FindAllString(spans+strings.Join(goBlock.FindAllString(text, -1), " "), -1) {
		previous := ""
		for word := range strings.SplitSeq(chain, ".") {
			p.words[word], p.qualified[previous+"."+word] = true, true
			previous = word
		}
	}
	return p
}

// shown keeps the names that a page has with their package, or bare if it names that package elsewhere.
// It keeps a field or a method that a page has, if its type is kept or is in the signature of something that is.
func (pages manual) shown(all []name) []name {
	isShown := map[name]bool{}
	isInUse := map[string]bool{} // by the qualified name of a type
	for size := -1; size != len(isShown); {
		size = len(isShown)
		for _, n := range all {
			if !pages.has(n, isInUse[n.pkg+"."+n.top]) {
				continue
			}
			isShown[n] = true
			for _, used := range dotted.FindAllString(n.qualified()+" "+n.signature, -1) {
				isInUse[used] = true
			}
		}
	}
	return slices.DeleteFunc(all, func(n name) bool { return !isShown[n] })
}

func (pages manual) has(n name, isTypeInUse bool) bool {
	return slices.ContainsFunc(pages, func(p page) bool {
		if n.member != "" {
			return isTypeInUse && p.words[n.member]
		}
		return p.qualified[n.qualified()] || p.bare[n.top] && p.words[n.pkg]
	})
}
