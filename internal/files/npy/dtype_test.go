package npy

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func TestTheNamesOfTypes(t *testing.T) {
	for want, names := range map[string]string{
		"float32": "float32 f4 <f4 >f4 f single Float32 np.float32 torch.float32", "float64": "double float d",
		"bfloat16": "bfloat16 BF16 <V2", "bool": "? |b1 bool", "int8": "b i1", "uint8": "B u1", "complex64": "c8 F",
		"U10": "<U10", "M8[ns]": "<M8[ns]",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := testdev.Must(ParseDType(name)).Name; got != want {
				t.Errorf("%s is %s", name, got)
			}
		}
	}
	for text, cause := range map[string]string{
		"": "use one of", "float31": "use one of", "U0": "use one of", "|O": "pickled", "<f16": "long double",
		"[]": "no fields", "[('a', 'f4'": "ends too soon", "[('a',)]": "is not (name, type)", "[('a', 'f4'), ('a', 'f4')]": "twice",
		"[('a', 'f8', (1000000000000, 1000000000000))]": "16 MiB", "[('a', [('b', 'u1')], 5000)]": "4096 fields",
		strings.Repeat("[", 1000): "nested more than", "[('a', [('b', 'u1')], 0)]": "no size",
	} {
		if _, err := ParseDType(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.60s: got %v", text, err)
		}
	}
}

func TestTheFieldsOfARecord(t *testing.T) {
	record := testdev.Must(ParseDType(`[('a\'', 'u1'), ('', 'V3'), (("title", 'b'), [('c', 'c8'), ('d', 'i2', (1, 2))], 2), ('e', 'S2', (17,))]`))
	var got []string
	for _, f := range record.Fields {
		got = append(got, fmt.Sprint(f.Name, " ", f.TypeName(), " ", f.Offset))
	}
	const want = "a' uint8 0; b[0].c complex64 4; b[0].d[0, 0] int16 12; b[0].d[0, 1] int16 14; " +
		"b[1].c complex64 16; b[1].d[0, 0] int16 24; b[1].d[0, 1] int16 26; e S2 28"
	if strings.Join(got, "; ") != want || record.Size != 62 {
		t.Errorf("got %q in %d bytes", got, record.Size)
	}
}

func TestFortranOrderWithRowsLongerThanABand(t *testing.T) {
	testdev.Property(t, func(t *rapid.T) {
		shape := Shape(rapid.SliceOfN(rapid.Uint64Range(1, 6), 2, 4).Draw(t, "shape"))
		shape[rapid.IntRange(0, 1).Draw(t, "long axis")] *= rapid.SampledFrom([]uint64{1, 1, 1, 1, 900}).Draw(t, "stretch")
		stored, want := make([]uint32, shape.Count()), make([]uint32, shape.Count())
		for i := range want {
			place, pitch := uint64(0), uint64(1)
			for axis, index := range shape.Index(uint64(i)) {
				place, pitch = place+index*pitch, pitch*shape[axis]
			}
			stored[place], want[i] = uint32(i), uint32(i)
		}
		band := max(4*len(want)/rapid.IntRange(1, 40).Draw(t, "bands"), 1)
		r := newTransposer(Header{U4, shape}, bytes.NewReader(memview.Bytes(stored)), band)
		testdev.SameBits(t, memview.As[uint32](testdev.Must(io.ReadAll(r))), want)
		if len(r.band) > max(band, 4) {
			t.Fatalf("it took %d bytes", len(r.band))
		}
	})
}
