package language

import (
	"embed"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/cumath"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
	"github.com/lockstep/lockstep/kerneltest"
)

//go:embed kernel.go statements.go calls.go meaning.go
var sources embed.FS

func run(t *testing.T, dev backend.Device, number int) (string, error) {
	a := args{Case: number, Two: 2, Yes: true, Half: 0.5, Payload: math.Float32frombits(0xFFC01234)}
	a.Nested.Tiny, a.Nested.Table[2] = -3, 0.5
	a.Words, a.Out = Buffer[uint32](t, dev, 10, 20, 30, 40, 50, 60), Buffer(t, dev, result{})
	a.Overlap = Must(a.Words.Slice(1, 6))
	a.Ramp = Must(backend.NewTexture(dev, "ramp", 4, 1, []float32{0, 1, 2, 3}, backend.TextureOptions{Filter: cumath.Linear}))
	defer a.Ramp.Close()
	err := constructsKernel.Run(t.Context(), dev, 1, a)
	return fmt.Sprint(Values(a.Out)[0]), err
}

func checkCases(t *testing.T, dev backend.Device) {
	calls, checked := string(Must(sources.ReadFile("kernel.go"))), 0
	for _, file := range []string{"statements.go", "calls.go", "meaning.go"} {
		for _, c := range regexp.MustCompile(`// (want|fails): (.*)\nfunc (\w+)`).FindAllStringSubmatch(string(Must(sources.ReadFile(file))), -1) {
			verb, text, name := c[1], c[2], c[3]
			number := regexp.MustCompile(`case (\d+):\s+\*out = ` + name + `\(`).FindStringSubmatch(calls)[1]
			got, err := run(t, dev, Must(strconv.Atoi(number)))
			checked++
			if verb == "fails" {
				if failure, ok := errors.AsType[*backend.ItemError](err); !ok || !strings.HasPrefix(failure.Cause, text+" at "+file) || !strings.Contains(failure.Cause, "called from kernel.go:") {
					t.Errorf("%s: got %v, want %s", name, err, text)
				}
				continue
			}
			var want result
			for i, word := range strings.Fields(text) {
				want[i] = Must(strconv.ParseInt(word, 0, 64))
			}
			if err != nil || got != fmt.Sprint(want) {
				t.Errorf("%s: got %s, %v, want %v", name, got, err, want)
			}
		}
	}
	if checked != strings.Count(calls, "*out =") {
		t.Errorf("only %d cases were checked", checked)
	}
}

func TestEachConstruct(t *testing.T) {
	Each(t, checkCases)
	runner := Must(kerneltest.OpenRunner())
	defer runner.Close()
	t.Run("ptx-runner", func(t *testing.T) { checkCases(t, runner) })
}
