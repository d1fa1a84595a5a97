package pytorch

import (
	"strings"
	"sync"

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

// threadsByModel is the number that each card runs at once, by the modelOf each of its names.
var threadsByModel = sync.OnceValue(func() map[string]int {
	threads := map[string]int{}
	for _, c := range cards {
		for _, name := range append([]string{c.name}, c.otherNames...) {
			threads[modelOf(name)] = c.multiprocessors * c.threadsOfEach
		}
	}
	return threads
})

var unimportant = strings.NewReplacer("nvidia", "", "geforce", "", "tesla", "", "rtx", "", " ", "", "-", "", "_", "")

// modelOf drops from a name its brands, its letter case and its separators.
func modelOf(name string) string {
	return unimportant.Replace(strings.ToLower(strings.TrimSpace(name)))
}

// threadsOf needs the whole name to match, since an "RTX 4090 D" or a "Laptop GPU" has fewer multiprocessors.
func threadsOf(gpu string) (int, error) {
	if threads, known := threadsByModel()[modelOf(gpu)]; known {
		return threads, nil
	}
	var names []string
	for _, c := range cards {
		names = append(names, c.name)
	}
	return 0, inputerr.Errorf("gpu: %.60q is not one of %s: for another card, give its multiprocessors times the threads of each",
		gpu, strings.Join(names, ", "))
}
