// Package count reads and shows amounts as people write them.
package count

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/internal/inputerr"
)

var form = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\+?([KMGT]?)(\d{1,40}(?:\.\d{0,40})?(?:E[+-]?\d{1,2})?|0X[0-9A-F]{1,40})([KMGT]?)$`)
})

var scales = map[string]int64{"": 1, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}

// Parse reads 1000000, 1e6, 1M, M1 or 0xF4240, exactly.
func Parse(text string) (uint64, error) {
	clean := strings.ToUpper(strings.TrimSpace(text))
	if magnitude, negative := strings.CutPrefix(clean, "-"); negative && form().MatchString(magnitude) {
		return 0, inputerr.Errorf("%s is negative", text)
	}
	match := form().FindStringSubmatch(clean)
	if match == nil || match[1] != "" && match[3] != "" {
		return 0, inputerr.Errorf("%.50q is not a whole number such as 1000000, 1e6, 1M or M1", text)
	}
	value, _ := new(big.Rat).SetString(match[2])
	value.Mul(value, big.NewRat(scales[match[1]+match[3]], 1))
	switch {
	case !value.IsInt():
		return 0, inputerr.Errorf("%s is not a whole number", text)
	case !value.Num().IsUint64():
		return 0, inputerr.Errorf("%s does not fit in 64 bits", text)
	}
	return value.Num().Uint64(), nil
}

// Scaled gives three digits and a prefix, ready for a unit: "51.2 G", or "7 ".
func Scaled(x float64) string {
	prefixes := []string{"", "k", "M", "G", "T", "P", "E"}
	for x >= 999.5 && len(prefixes) > 1 {
		x, prefixes = x/1000, prefixes[1:]
	}
	return fmt.Sprintf("%.3g %s", x, prefixes[0])
}
