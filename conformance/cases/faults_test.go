package cases

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/cumath"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/storch"
)

// guardItems lie before each output.
const guardItems = 256

// saboteur lets one kernel run, and then has spoil rewrite its output as a faulty kernel would have.
type saboteur struct {
	backend.Driver
	spoil  func(item func(i int) []byte)
	size   int
	output backend.Memory
}

func (s *saboteur) Alloc(bytes int) (backend.Memory, error) {
	memory, err := s.Driver.Alloc(bytes)
	if s.output.Host == nil { // each case below makes its output first
		s.output = memory
	}
	return memory, err
}

func (s *saboteur) Launch(l backend.Launch) error {
	err := s.Driver.Launch(l)
	s.spoil(func(i int) []byte {
		return unsafe.Slice((*byte)(unsafe.Add(s.output.Host, (guardItems+i)*s.size)), s.size)
	})
	return err
}

func nineRounds(block uint32) [4]uint32 {
	c, k0, k1 := [4]uint32{block}, uint32(0), uint32(0)
	for range 9 {
		p, q := 0xD2511F53*uint64(c[0]), 0xCD9E8D57*uint64(c[2])
		c, k0, k1 = [4]uint32{uint32(q>>32) ^ c[1] ^ k0, uint32(q), uint32(p>>32) ^ c[3] ^ k1, uint32(p)}, k0+0x9E3779B9, k1+0xBB67AE85
	}
	return c
}

func TestPlantedFaultsAreCaughtAndLocated(t *testing.T) {
	type items = func(int) []byte
	floats := func(item items, i int) []float32 { return memview.As[float32](item(i)) }
	torch := conformance.Case{Kernel: "torch", Run: func(t *conformance.Trial) error { return runTorch(t, storch.DefaultSource(), storch.Options{}, 100) }}
	inputs := [][3]float32{{2, 3, 4}, {1 + 0x1p-12, 1 + 0x1p-12, 0x1p-70}}
	fma := conformance.Case{Kernel: "fma", Run: func(t *conformance.Trial) error {
		return fmaKernel.Run(t.Context, t.Device, 2, fmaArgs{conformance.Output[float32](t, "values", 2), conformance.Input(t, inputs)})
	}}
	texture := conformance.Case{Kernel: "sampleFloat", Run: func(t *conformance.Trial) error {
		return runSample[float32](t, 2, 1, []float32{0, 256}, backend.TextureOptions{Filter: cumath.Linear}, [][2]float32{{0, 0}, {0.5, 0}})
	}}
	all := Must(All())
	recorded := all[slices.IndexFunc(all, func(c conformance.Case) bool { return c.String() == "philox_rows/recorded-0-uint32" })]

	for name, planted := range map[string]struct {
		c     conformance.Case
		size  int
		spoil func(items)
		want  string
	}{
		"an unfused FMA": {fma, 4, func(item items) {
			for i, x := range inputs {
				floats(item, i)[0] = float32(x[0]*x[1]) + x[2]
			}
		}, "item 1 differs: 1.0004883 (0x3f801000), but cpu:portable has 1.0004884 (0x3f801001) (1 ULP); 1 of 2 items"},
		"nine Philox rounds": {recorded, 4, func(item items) {
			for i := range 100003 {
				memview.As[uint32](item(i))[0] = nineRounds(uint32(i / 4))[i%4]
			}
		}, "item 0 differs: 1881715144 (0x7028b1c8), but cpu:portable has 1713891541 (0x6627e8d5)"},
		"a bit past the recorded head": {recorded, 4, func(item items) { item(77777)[0] ^= 1 }, "item 77777 differs"},
		"an unwritten last item":       {torch, 64, func(item items) { copy(item(99), item(100)) }, "item 99, field Pos[0], was not written"},
		"a write past the end":         {torch, 64, func(item items) { copy(item(100), item(99)) }, "item 100, field Pos[0], was written, outside the output of 100"},
		"a write before the start":     {torch, 64, func(item items) { item(-1)[63] = 0 }, "item -1, field FlagMask, was written"},
		"-0 for +0":                    {torch, 64, func(item items) { floats(item, 42)[3] = negativeZero }, "item 42, field Time, differs: -0 (0x80000000), but cpu:portable has 0 (0x00000000) (0 ULP"},
		"a texture weight off by one":  {texture, 4, func(item items) { floats(item, 1)[0] = 129.0 / 256 * 256 }, "item 1 differs: 129 (0x43010000), but cpu:portable has 128"},
	} {
		faulty := backend.NewDevice(&saboteur{Driver: Must(cpu.NewDriver(cpu.Options{})), spoil: planted.spoil, size: planted.size})
		err := conformance.Compare(t.Context(), faulty, Open(t, "cpu:portable"), 0, planted.c)
		if m, ok := errors.AsType[*conformance.Mismatch](err); !ok || !strings.Contains(m.Error(), planted.want) {
			t.Errorf("%s: got %v\nwant %s", name, err, planted.want)
		}
		faulty.Close()
	}
}
