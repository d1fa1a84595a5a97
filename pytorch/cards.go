package pytorch

import (
	"strings"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// card is one kind of GPU. docs/pytorch.md says how each figure is known.
type card struct {
	name            string
	multiprocessors int
	threadsOfEach   int
	// otherNames are mostly those of torch.cuda.get_device_name.
	otherNames []string
}

var cards = []card{
	{"T4", 40, 1024, nil},
	{"V100", 80, 2048, []string{"V100-SXM2-16GB", "V100-SXM2-32GB", "V100-PCIE-16GB", "V100-PCIE-32GB"}},
	{"A10", 72, 1536, nil},
	{"A10G", 80, 1536, nil},
	{"A100", 108, 2048, []string{"A100-SXM4-40GB", "A100-SXM4-80GB", "A100-PCIE-40GB", "A100 80GB PCIe"}},
	{"A6000", 84, 1536, nil},
	{"L4", 58, 1536, nil},
	{"L40S", 142, 1536, nil},
	{"RTX 3090", 82, 1536, nil},
	{"RTX 4090", 128, 1536, nil},
	{"RTX 5090", 170, 1536, nil},
	{"H100", 132, 2048, []string{"H100 SXM", "H100 80GB HBM3"}},
	{"H100 PCIe", 114, 2048, nil},
	{"H200", 132, 2048, nil},
	{"B200", 148, 2048, nil},
}

// threadsOf is the number that a card runs at once. The whole name must match,
// since an "RTX 4090 D" or a "Laptop GPU" has fewer multiprocessors.
func threadsOf(gpu string) (int, error) {
	var names []string
	for _, c := range cards {
		for _, name := range append([]string{c.name}, c.otherNames...) {
			if modelOf(name) == modelOf(gpu) {
				return c.multiprocessors * c.threadsOfEach, nil
			}
		}
		names = append(names, c.name)
	}
	return 0, inputerr.Errorf("gpu: %.60q is not one of %s: for another card, give its multiprocessors times the threads of each",
		gpu, strings.Join(names, ", "))
}

// modelOf drops from a name its brands, its letter case and its separators.
func modelOf(name string) string {
	unimportant := strings.NewReplacer("nvidia", "", "geforce", "", "tesla", "", "rtx", "", " ", "", "-", "", "_", "")
	return unimportant.Replace(strings.ToLower(strings.TrimSpace(name)))
}
