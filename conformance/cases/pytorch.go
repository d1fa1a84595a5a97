package cases

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/random/pytorchcall"
	"github.com/lockstep/lockstep/pytorch"
)

// tensorCall is a call, the state before it, and the elements that are wanted.
type tensorCall struct {
	pytorchcall.Call
	generator    pytorch.Generator
	first, count int
}

// tensorRuns has a run for each dtype.
var tensorRuns = map[string]func(*conformance.Trial, tensorCall) error{
	"float32": tensorRun(pytorchcall.Floats[float32]), "float64": tensorRun(pytorchcall.Floats[float64]),
	"float16": tensorRun(pytorchcall.Floats[pytorch.Float16]), "bfloat16": tensorRun(pytorchcall.Floats[pytorch.BFloat16]),
	"uint8": tensorRun(pytorchcall.Integers[uint8]), "int8": tensorRun(pytorchcall.Integers[int8]), "int16": tensorRun(pytorchcall.Integers[int16]),
	"int32": tensorRun(pytorchcall.Integers[int32]), "int64": tensorRun(pytorchcall.Integers[int64]),
}

func tensorRun[T pytorch.Value](next func(*pytorch.Generator, pytorchcall.Call) (pytorch.Tensor[T], error)) func(*conformance.Trial, tensorCall) error {
	return func(t *conformance.Trial, c tensorCall) error {
		tensor, err := next(&c.generator, c.Call)
		if err != nil {
			return err
		}
		err = tensor.GenerateInto(t.Context, conformance.Output[T](t, "elements", c.count), uint64(c.first))
		conformance.Record(t, "offset", c.generator.Offset)
		return err
	}
}

// recordedCall is an entry of pytorch_calls.json or pytorch_masks.json.
type recordedCall struct {
	Call, Dtype  string
	N            int
	Args         []float64 // the integers among them are small enough to be exact
	SHA256, Head string
	OffsetAfter  uint64 `json:"offset_after"`

	before pytorch.Generator
}

func recordedCalls(l *loader) []recordedCall {
	return append(readCalls(l, "pytorch_calls.json"), readCalls(l, "pytorch_masks.json")...)
}

func readCalls(l *loader, name string) (calls []recordedCall) {
	var sequences []struct {
		Seed  uint64
		Calls []recordedCall
	}
	data, err := recordings.ReadFile("testdata/" + name)
	if err == nil {
		err = json.Unmarshal(data, &sequences)
	}
	l.note(name, err)
	for _, sequence := range sequences {
		state := pytorch.Generator{Seed: sequence.Seed, Threads: 132 * 2048}
		for _, call := range sequence.Calls {
			call.before, state.Offset = state, call.OffsetAfter
			calls = append(calls, call)
		}
	}
	return calls
}

// kernel is the one that makes the call's elements.
func (r recordedCall) kernel() string {
	switch {
	case r.Call == "dropout_mask" && r.N%2 == 0:
		return "pytorch_dropout"
	case r.Call == "dropout_mask" || r.Call == "bernoulli":
		return "pytorch_uint8"
	}
	return "pytorch_" + r.Dtype
}

func (r recordedCall) run(t *conformance.Trial) error {
	var args [2]float64
	copy(args[:], r.Args)
	call := pytorchcall.Call{Name: r.Call, Dtype: r.Dtype, N: r.N, A: args[0], B: args[1], Low: int64(args[0]), High: int64(args[1])}
	run := tensorRuns[r.Dtype]
	if call.IsMask() {
		run = tensorRun(pytorchcall.Mask)
	}
	return run(t, tensorCall{Call: call, generator: r.before, count: r.N})
}

// A recorded call with more elements would hold up a run on portable Go. The package's own test has those.
const mostRecordedElements = 1_300_000

func pytorchCases(l *loader) (cases []conformance.Case) {
	for i, r := range recordedCalls(l) {
		head, err := hex.DecodeString(r.Head)
		l.note("the head of a PyTorch call", err)
		if r.N <= mostRecordedElements {
			cases = append(cases, recordedCase(r.kernel(), fmt.Sprintf("recorded-%d-%s", i, r.Call), r.run, &conformance.Recording{SHA256: []string{r.SHA256}, Head: head}))
		}
	}
	for _, dtype := range slices.Sorted(maps.Keys(tensorRuns)) {
		cases = append(cases, seeded("pytorch_"+dtype, "random", 2, func(t *conformance.Trial) error {
			for _, call := range drawCalls(t, dtype) {
				if err := tensorRuns[dtype](t, drawWindow(t, call)); err != nil {
					return err
				}
			}
			return nil
		})...)
	}
	return append(cases, seeded("pytorch_dropout", "random", 2, runMasks)...)
}

// runMasks takes every way in which a mask is laid out.
func runMasks(t *conformance.Trial) error {
	for _, neighbours := range []int{1, 2, 4, 8} {
		c := drawWindow(t, pytorchcall.Call{Name: "dropout_mask", Dtype: "float16", A: t.Rand.Float64()})
		c.N = c.N&^15 + 16 + neighbours
		if err := tensorRun(pytorchcall.Mask)(t, c); err != nil {
			return err
		}
	}
	for _, dtype := range []string{"float32", "float64"} {
		c := drawWindow(t, pytorchcall.Call{Name: "bernoulli", Dtype: dtype, A: t.Rand.Float64()})
		if err := tensorRun(pytorchcall.Mask)(t, c); err != nil {
			return err
		}
	}
	return nil
}

// drawCalls takes every way through a dtype's kernel.
func drawCalls(t *conformance.Trial, dtype string) []pytorchcall.Call {
	scale := math.Ldexp(1+t.Rand.Float64(), oneOf(t, 0, 13, -20, -130))
	low := scale * float64(drawBetween(t, -1, 1))
	uniform := pytorchcall.Call{Name: "uniform", A: low, B: low + scale*oneOf(t, 1, 0x1p-9)}
	integers := func(low, span int64) pytorchcall.Call {
		return pytorchcall.Call{Name: "randint", Low: low, High: low + 1 + t.Rand.Int64N(span)}
	}
	switch dtype {
	case "float64":
		return []pytorchcall.Call{uniform}
	case "float32", "float16", "bfloat16":
		return []pytorchcall.Call{uniform, {Name: "normal", A: low, B: 4 * scale}, {Name: "exponential", A: 1 / scale}}
	case "uint8":
		return []pytorchcall.Call{integers(3, 250)}
	case "int8", "int16":
		return []pytorchcall.Call{integers(-128, 256)}
	case "int32":
		return []pytorchcall.Call{integers(-1000, 1<<28), integers(math.MinInt32, 1<<32)}
	}
	return []pytorchcall.Call{integers(-1<<40, 1<<28), integers(-t.Rand.Int64(), math.MaxInt64)}
}

func drawWindow(t *conformance.Trial, call pytorchcall.Call) tensorCall {
	misalign(t)
	c := tensorCall{Call: call, count: drawSize(t, 1<<16), first: oneOf(t, 0, drawSize(t, 1<<22))}
	c.N = c.first + c.count + t.Rand.IntN(2)
	c.generator = pytorch.Generator{Seed: t.Rand.Uint64(), Offset: drawPosition(t) >> 1 &^ 3, Threads: 256 * drawSize(t, 40)}
	return c
}
