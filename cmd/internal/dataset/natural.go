package dataset

import (
	"cmp"
	"strings"
)

// compareNaturally orders runs of digits as numbers, so that layer9 comes before layer10.
// Names that are alike by that, such as layer1 and layer01, are in the order of their bytes.
func compareNaturally(a, b string) int {
	x, y := a, b
	for x != "" && y != "" {
		numberX, afterX := cutNumber(x)
		numberY, afterY := cutNumber(y)
		order := cmp.Or(cmp.Compare(len(numberX), len(numberY)), strings.Compare(numberX, numberY))
		if afterX == x || afterY == y { // one of them has no digit here
			order, afterX, afterY = cmp.Compare(x[0], y[0]), x[1:], y[1:]
		}
		if order != 0 {
			return order
		}
		x, y = afterX, afterY
	}
	return cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(a, b))
}

// cutNumber gives the digits that start a text, without their leading zeros, and what follows them.
func cutNumber(text string) (digits, after string) {
	end := 0
	for end < len(text) && text[end] >= '0' && text[end] <= '9' {
		end++
	}
	return strings.TrimLeft(text[:end], "0"), text[end:]
}
