package sphoton

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// checkHeader refuses a header of photon text that has the columns in another order. It takes a line for a header
// if that has a name for each column, with a time and a wavelength among them. Other names are not judged.
func checkHeader(names []string) error {
	var quantities []string
	for _, name := range names {
		quantities = append(quantities, quantityOf(strings.ToLower(name)))
	}
	if len(names) != len(textColumns) || !slices.Contains(quantities, "time") || !slices.Contains(quantities, "wavelength") {
		return nil
	}
	for i, quantity := range quantities {
		if quantity != "" && !strings.HasPrefix(textColumns[i], quantity) {
			return inputerr.Errorf("column %d is named %.40q, but must hold %s: the order is pos, time, mom, pol and wavelength", i+1, names[i], textColumns[i])
		}
	}
	return nil
}

// quantityOf is the start of one of textColumns, or nothing for a name that is not known.
func quantityOf(name string) string {
	switch name {
	case "x", "y", "z":
		return "pos " + name
	case "t":
		return "time"
	case "wl", "lambda":
		return "wavelength"
	}
	for _, quantity := range []string{"pos", "time", "mom", "pol", "wavelength"} {
		if strings.HasPrefix(name, quantity) {
			return quantity
		}
	}
	return ""
}
