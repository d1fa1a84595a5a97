package indextable

import (
	"fmt"
	"strings"
)

// closestMatches is the items that pass the first of some ever looser tests that any passes.
func closestMatches[T any](items []T, tests ...func(T) bool) []T {
	for _, test := range tests {
		matches := keep(items, test)
		if len(matches) > 0 {
			return matches
		}
	}
	return nil
}

// keep is a new slice of the items that pass a test.
func keep[T any](items []T, test func(T) bool) (kept []T) {
	for _, item := range items {
		if test(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// quoted lists names for a message.
func quoted(names []string) string {
	const shown = 40
	var list []string
	for _, name := range names[:min(len(names), shown)] {
		list = append(list, fmt.Sprintf("%.60q", name))
	}
	if len(names) > shown {
		list = append(list, fmt.Sprintf("and %d more", len(names)-shown))
	}
	return strings.Join(list, ", ")
}
