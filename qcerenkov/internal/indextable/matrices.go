package indextable

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A geometry often includes a file of bare matrices, with no material to refer to them. There only a name tells which is an index.

var (
	indexInName = pattern(`(?i)rindex|refractive_?index|refraction`)
	// otherIndex matches the indices of a surface, and others that are not n.
	otherIndex = pattern(`(?i)(real|coated)_?rindex|imag|group|colou?r`)
)

func isNamedAsIndex(name string) bool {
	name = withoutAddress(name)
	hasSymbol := slices.ContainsFunc(words(strings.ToLower(name)), func(word string) bool { return word == "n" || word == "ri" || word == "ior" })
	return (indexInName().MatchString(name) || hasSymbol && roleOf(name) == roleIndex) && !otherIndex().MatchString(name)
}

// chooseBareMatrix takes the one that is named as an index, or the one that wanted names: wholly, or as Glass names Glass_RINDEX.
func (g *geometry) chooseBareMatrix(wanted string) (string, error) {
	all := slices.Sorted(maps.Keys(g.matrices))
	indices := keep(all, func(name string) bool { return isNamedAsIndex(name) && !g.ofSurfaces[name] })
	if wanted == "" {
		switch {
		case len(indices) == 1:
			return indices[0], nil
		case len(indices) > 1:
			return "", fmt.Errorf("it has the refractive indices %s, so %w", quoted(indices), ErrMaterial)
		case len(all) == 0:
			return "", errors.New("there is no refractive index in it: it has no material and no matrix, and other files that it includes are not read")
		}
		return "", fmt.Errorf("no matrix is named as a refractive index: if it is %s, %w", quoted(all), ErrMaterial)
	}
	isWhole := func(name string) bool { return name == wanted }
	isAlike := func(name string) bool { return strings.EqualFold(withoutAddress(name), wanted) }
	matches := closestMatches(indices, isWhole, isAlike, func(name string) bool { return strings.EqualFold(materialIn(name), wanted) })
	if matches == nil {
		matches = closestMatches(all, isWhole, isAlike)
	}
	switch len(matches) {
	case 0:
		return "", fmt.Errorf("material: %.60q is not among the matrices %s", wanted, quoted(all))
	case 1:
		return matches[0], nil
	}
	return "", fmt.Errorf("material: %.60q could be any of the matrices %s: give the whole name", wanted, quoted(matches))
}

// materialIn is what is left of a matrix's name without the words for an index.
func materialIn(name string) string {
	parts := strings.FieldsFunc(indexInName().ReplaceAllString(withoutAddress(name), "_"), func(c rune) bool { return c == '_' })
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return slices.Contains(indexWords, strings.ToLower(part)) }), "_")
}
