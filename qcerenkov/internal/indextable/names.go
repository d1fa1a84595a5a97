package indextable

import (
	"slices"
	"strings"
)

// role is what a column holds, to judge by its name.
type role int

const (
	roleUnknown    role = iota
	roleAxis            // a wavelength or an energy
	roleAxisUnit        // something in nm, eV or the like, which is the axis if nothing is named so
	roleIndex           // a refractive index
	roleDerived         // a group index, an error or a square: an index only if it is asked for
	roleNeverIndex      // the extinction k, or anything with a unit
	roleMaterial        // the name of each row's material
)

var (
	axisWords       = []string{"wl", "wavelength", "wavelengths", "wave", "lambda", "λ", "energy", "energies"}
	indexWords      = []string{"n", "rindex", "ri", "ior", "index", "refractive", "refractiveindex", "refraction"}
	derivedWords    = []string{"group", "gr", "grp", "ng", "dn", "δn", "δ", "delta", "err", "error", "sigma", "σ", "std", "stdev", "unc", "uncertainty", "squared"}
	extinctionWords = []string{"extinction", "kappa", "κ", "imag", "imaginary", "im"}
	materialWords   = []string{"material", "medium", "substance"}
	noteWords       = []string{"note", "notes", "comment", "comments", "remark", "remarks", "ref", "reference", "source", "label", "line"}

	// suffixUnits are units wherever they end a name, and bracketUnits only in brackets.
	suffixUnits  = []string{"m", "cm", "mm", "km", "ns", "ps", "mev", "percent", "pct", "hz", "ghz", "thz", "å", "angstrom"}
	bracketUnits = []string{
		"s", "ms", "us", "µs", "μs", "meter", "meters", "metre", "metres", "inch", "deg", "degrees", "rad", "sr",
		"g", "kg", "mol", "l", "barn", "db", "w", "mw", "j", "v", "pa", "bar", "k", "c", "ppm", "counts", "photons", "per",
	}

	bracketed = pattern(`[(\[{]([^)\]}]*)[)\]}]`)
	// derivedForm matches n_g, n-1, n^2 and n², in lower case.
	derivedForm = pattern(`(^|\PL)n(\s?_?\(?g\b|\s*[-−]\s*1\b|\s*(\^|\*\*)\s*2|²)`)
	// glassName tells K9 and K-PBK40 from the extinction k, in lower case.
	glassName = pattern(`^k-?[a-z]*\d`)
	// afterNumber matches a name that ends in a quantity, as "n at 5 cm" does.
	afterNumber = pattern(`\d\s*\pL+$`)
)

func roleOf(name string) role {
	lower := strings.ToLower(name)
	all := words(lower)
	has := func(wanted []string) bool {
		return slices.ContainsFunc(all, func(word string) bool { return slices.Contains(wanted, word) })
	}
	if len(all) == 0 || isNumber(name) {
		return roleUnknown
	}
	isAxis := has(axisWords) || all[0] == "e" && (len(all) == 1 || unitsIn(name) != nil)
	firstKnown := slices.IndexFunc(all, func(word string) bool {
		return slices.Contains(axisWords, word) || slices.Contains(indexWords, word)
	})
	leadsWithIndex := firstKnown >= 0 && slices.Contains(indexWords, all[firstKnown]) // as n(λ) does
	switch {
	case has(derivedWords) && (isAxis || hasUnit(name)):
		return roleNeverIndex
	case isAxis && !leadsWithIndex:
		return roleAxis
	case unitsIn(name) != nil && (!isAxis || !leadsWithIndex):
		return roleAxisUnit
	case all[0] == "k" && !glassName().MatchString(lower) || strings.HasSuffix(name, "''") || has(extinctionWords) || hasUnit(name):
		return roleNeverIndex
	case has(derivedWords) || derivedForm().MatchString(lower):
		return roleDerived
	case has(indexWords):
		return roleIndex
	case slices.Contains(materialWords, all[0]):
		return roleMaterial
	}
	return roleUnknown
}

// isPlainIndex reports whether a name says refractive index and no more: n, but not n_e or N-BK7.
func isPlainIndex(name string) bool {
	fillers := []string{"of", "real", "re", "part", "phase", "λ", "lambda"}
	return !slices.ContainsFunc(words(strings.ToLower(name)), func(word string) bool {
		return !slices.Contains(indexWords, word) && !slices.Contains(fillers, word)
	})
}

func isNoteName(name string) bool { return slices.Contains(noteWords, strings.ToLower(name)) }

// mentionsAxis is a quick test that every header with an axis passes.
func mentionsAxis(line string) bool {
	return slices.ContainsFunc(words(strings.ToLower(line)), func(word string) bool {
		return word == "e" || slices.Contains(axisWords, word) || unitNamed(word) != ""
	})
}

func mentionsMaterial(line string) bool {
	return slices.ContainsFunc(words(strings.ToLower(line)), func(word string) bool { return slices.Contains(materialWords, word) })
}

// hasUnit reports whether a name ends in a unit or has one in brackets.
func hasUnit(name string) bool {
	for _, match := range bracketed().FindAllStringSubmatch(name, -1) {
		// In n (C) a letter names a spectral line.
		isLine := len(match[1]) == 1 && match[1] != "m" && match[1] != "%" && strings.HasPrefix(strings.ToLower(name), "n ")
		if isUnit(match[1]) && !isLine {
			return true
		}
	}
	all := words(strings.ToLower(name))
	if len(all) < 2 || afterNumber().MatchString(name) || len(all) == 2 && all[0] == "n" { // n_m has a subscript
		return strings.HasSuffix(name, "%") && !strings.ContainsAny(name, "0123456789")
	}
	return slices.Contains(suffixUnits, all[len(all)-1])
}

// isUnit reports whether text is a unit, such as "m" or "1/cm". A quantity, such as "20 C", is not.
func isUnit(text string) bool {
	text = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "1/")
	if text == "" || '0' <= text[0] && text[0] <= '9' || strings.Contains(text, "=") {
		return false
	}
	all := words(text)
	isOther := func(word string) bool {
		return unitNamed(word) == "" && !slices.Contains(suffixUnits, word) && !slices.Contains(bracketUnits, word)
	}
	return text == "%" || len(all) > 0 && !slices.ContainsFunc(all, isOther)
}

// isUnitRow reports whether cells are the units of the header above them, as "nm, -, -"
// are. Beside such a dash, a word may be a unit that is not known here.
func isUnitRow(cells []string) bool {
	none := []string{"", "1", "none", "a.u.", "au", "arb", "unitless", "dimensionless", "n/a"}
	var units, dashes, unknown int
	for _, cell := range cells {
		bare := strings.ToLower(strings.Trim(cell, "()[] "))
		switch {
		case bare != "k" && isUnit(bare):
			units++
		case slices.Contains(none, bare):
		case isBlankOrRule(bare):
			dashes++
		case roleOf(cell) != roleUnknown || isNumber(cell):
			return false
		default:
			unknown++
		}
	}
	return units > 0 && (unknown == 0 || dashes > 1)
}

// groupWords joins the words of a header that only single blanks split into the
// names of its columns: "photon energy (eV) refractive index" has two.
func groupWords(tokens []string) (names []string) {
	var (
		leading  = []string{"photon", "vacuum", "optical", "wave", "refractive", "group", "phase", "of", "in", "at", "/"}
		trailing = []string{"of", "in", "at", "/", "length", "coefficient"}
	)
	previous, open := "", 0
	for _, token := range tokens {
		lower := strings.ToLower(token)
		belongs := open > 0 || strings.IndexAny(token, "([{/") == 0 ||
			slices.Contains(leading, previous) || slices.Contains(trailing, lower) ||
			unitNamed(token) != "" && roleOf(previous) == roleAxis
		if belongs && len(names) > 0 {
			names[len(names)-1] += " " + token
		} else {
			names = append(names, token)
		}
		previous = lower
		for _, pair := range []string{"()", "[]"} {
			open += strings.Count(token, pair[:1]) - strings.Count(token, pair[1:])
		}
	}
	return names
}
