package cases

import (
	_ "embed"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/backend/cuda"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/conformance/internal/ptxspy"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

//go:embed testdata/gpu_record.json
var lastRecord []byte

type gpuRecord struct {
	Card   string            `json:"card"`
	Driver string            `json:"driver"`
	PTX    map[string]string `json:"ptx_sha256"`
}

// coveredKernels runs a case of each kernel, and checks that it launches what it names.
func coveredKernels(t *testing.T) map[string]string {
	launched := map[string]string{}
	run := func(capability int, c conformance.Case) {
		spy := &ptxspy.Driver{Driver: Must(cpu.NewDriver(cpu.Options{})), Capability: capability}
		dev := backend.NewDevice(spy)
		defer dev.Close()
		err := conformance.Compare(t.Context(), dev, Open(t, "cpu"), 1, c)
		if capability == 0 || !strings.Contains(c.Kernel, "Tile") { // the spy leaves those out
			Must(0, err)
		}
		maps.Copy(launched, spy.Take())
	}
	for _, c := range Must(All()) {
		for _, capability := range []int{0, hopper, ampere} {
			if launched[c.Kernel] == "" {
				run(capability, c)
			}
		}
		if launched[c.Kernel] == "" {
			t.Errorf("%v does not launch its kernel", c)
		}
	}
	return launched
}

// A product takes the tensor cores on the first of these, and not on the second.
const hopper, ampere = 90, 80

// onlyOnGPUs are the kernels that put a list in order, which a CPU does otherwise, and one that
// it needs only for a far longer sort. Each shares its PTX with a kernel that is in the record.
var onlyOnGPUs = []string{"markChild", "countChildren", "enterChild", "countRecord", "moveRecord", "reduce_sort_starts"}

func TestTheCasesLaunchTheKernelsThatOnlyAGPUNeeds(t *testing.T) {
	Open(t, "cuda")
	spy := &ptxspy.Driver{Driver: Must(cuda.NewDriver(cuda.Options{}))}
	dev := backend.NewDevice(spy)
	defer dev.Close()
	Must(0, conformance.Compare(t.Context(), dev, dev, 1, slices.Concat(collectCases(), sortCases())...))
	launched := spy.Take()
	for _, kernel := range onlyOnGPUs {
		if launched[kernel] == "" {
			t.Errorf("the kernel %s has no case", kernel)
		}
	}
}

func TestEveryKernelHasACase(t *testing.T) {
	files := slices.DeleteFunc(SourceFiles(t, ".ptx"), func(file string) bool {
		return regexp.MustCompile(`^(examples|benchmarks)/`).MatchString(filepath.ToSlash(Must(filepath.Rel(Root(t), file))))
	})
	covered := coveredKernels(t)
	for _, file := range files {
		for _, entry := range regexp.MustCompile(`\.entry (\w+)_layout`).FindAllSubmatch(Must(os.ReadFile(file)), -1) {
			if covered[string(entry[1])] == "" && !slices.Contains(onlyOnGPUs, string(entry[1])) {
				t.Errorf("%s: the kernel %s has no case", file, entry[1])
			}
		}
	}
}

// With LOCKSTEP_RECORD set to a path, a passing run writes its record there.
func TestCUDA(t *testing.T) {
	gpu := Open(t, "cuda")
	for seed := range uint64(3) {
		if err := conformance.Compare(t.Context(), gpu, Open(t, "cpu:portable"), seed, Must(All())...); err != nil {
			t.Fatal(err)
		}
	}
	older := backend.NewDevice(&ptxspy.Driver{Driver: Must(cuda.NewDriver(cuda.Options{})), Capability: ampere})
	defer older.Close()
	for seed := range uint64(10) {
		if err := conformance.Compare(t.Context(), older, Open(t, "cpu"), seed, productCases()...); err != nil {
			t.Fatal(err)
		}
	}
	if path := os.Getenv("LOCKSTEP_RECORD"); path != "" {
		record := Must(json.MarshalIndent(gpuRecord{gpu.Info().Model, gpu.Info().Driver, coveredKernels(t)}, "", "\t"))
		if err := os.WriteFile(path, append(record, '\n'), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestKernelsAreThoseOfTheLastGPURun(t *testing.T) {
	var last gpuRecord
	if err := json.Unmarshal(lastRecord, &last); err != nil {
		t.Fatal(err)
	}
	now := coveredKernels(t)
	changed := slices.DeleteFunc(slices.Sorted(maps.Keys(now)), func(kernel string) bool { return now[kernel] == last.PTX[kernel] })
	if len(changed) > 0 {
		t.Skipf("NOT RUN ON A GPU since they changed: %s", strings.Join(changed, ", "))
	}
	t.Logf("all %d kernels are as they last passed on an %s, driver %s", len(now), last.Card, last.Driver)
}
