package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"codeberg.org/sbinet/npyio"
	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func file(version byte, dict string, data []byte) []byte {
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(dict)))
	if version == 1 {
		length = length[:2]
	}
	return slices.Concat([]byte(Magic), []byte{version, 0}, length, []byte(dict), data)
}

func floatsOf(data []byte) ([]float32, error) {
	r, err := NewReader("x.npy", bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return Floats[float32](r)
}

func TestAnotherReaderAcceptsOurHeader(t *testing.T) {
	header, want := Header{F4, Shape{2, 3}}.Bytes(), []float32{1, 2, 3, 4, 5, 6}
	r := testdev.Must(npyio.NewReader(bytes.NewReader(append(header, memview.Bytes(want)...))))
	var got []float32
	if err := r.Read(&got); err != nil || !slices.Equal(got, want) || !slices.Equal(r.Header.Descr.Shape, []int{2, 3}) || len(header)%64 != 0 {
		t.Errorf("got %v of shape %v, %v", got, r.Header.Descr.Shape, err)
	}
}

func TestEveryWayOfStoringAnArray(t *testing.T) {
	testdev.Property(t, func(t *rapid.T) {
		shape := Shape(rapid.SliceOfN(rapid.Uint64Range(1, 5), 1, 4).Draw(t, "shape"))
		shape[0] *= rapid.SampledFrom([]uint64{1, 1, 1, 300}).Draw(t, "tall")
		fortran, descr := rapid.Bool().Draw(t, "fortran"), rapid.SampledFrom([]string{"<f4", ">f4", "<f8", ">f8"}).Draw(t, "descr")
		want, stored := make([]float32, shape.Count()), make([]float64, shape.Count())
		for i := range want {
			place, rest := 0, i
			for _, n := range slices.Backward(shape) {
				place, rest = place*int(n)+rest%int(n), rest/int(n)
			}
			if want[i] = float32(i); !fortran {
				place = i
			}
			stored[place] = float64(i)
		}
		order := map[byte]binary.ByteOrder{'<': binary.LittleEndian, '>': binary.BigEndian}[descr[0]]
		data := testdev.Must(binary.Append(nil, order, stored))
		if descr[2] == '4' {
			data = nil
			for _, v := range stored {
				data = testdev.Must(binary.Append(data, order, float32(v)))
			}
		}
		dict := fmt.Sprintf(`{"shape": %v, 'fortran_order': %s, 'descr': '%s'}%*s`, shape, map[bool]string{true: "True", false: "False"}[fortran], descr, rapid.IntRange(1, 300).Draw(t, "padding"), "\n")
		whole := file(rapid.ByteRange(1, 3).Draw(t, "version"), dict, data)
		testdev.SameBits(t, testdev.Must(floatsOf(whole)), want)

		// A file and a pipe give the same bytes after a skip.
		r := testdev.Must(NewReader("x.npy", bytes.NewReader(whole)))
		all, size := make([]byte, len(data)), r.Type.Size()
		testdev.Must(0, r.Next(all))
		read := size * rapid.IntRange(0, len(want)-1).Draw(t, "read")
		skipped := size * rapid.IntRange(0, len(want)-read/size).Draw(t, "skipped")
		for _, source := range []io.Reader{bytes.NewReader(whole), bytes.NewBuffer(whole)} {
			r, rest := testdev.Must(NewReader("x.npy", source)), make([]byte, len(all)-read-skipped)
			testdev.Must(0, errors.Join(r.Next(make([]byte, read)), r.Skip(uint64(skipped)), r.Next(rest)))
			testdev.SameBits(t, rest, all[read+skipped:])
		}
	})
}

func TestFortranOrderAcrossBlocks(t *testing.T) {
	const height = 4_500_000
	stored := make([]float32, 2*height)
	for i := range stored {
		stored[i] = float32(i%height*2 + i/height)
	}
	for i, got := range testdev.Must(floatsOf(file(1, fmt.Sprintf("{'descr': '<f4', 'fortran_order': True, 'shape': (%d, 2)}", height), memview.Bytes(stored)))) {
		if got != float32(i) {
			t.Fatalf("element %d is %v", i, got)
		}
	}
}

func TestBadFiles(t *testing.T) {
	good := append(Header{F4, Shape{2}}.Bytes(), make([]byte, 8)...)
	for cause, data := range map[string][]byte{
		"empty": {}, "not a .npy": []byte("1,2"), "such as an .npz": []byte("PK\x03\x04"), "within its header": good[:30], "only 7 bytes": good[:len(good)-1], "1 bytes follow": append(slices.Clone(good), 0),
		"promises (4611686018427387904, 16)": Header{F4, Shape{1 << 62, 16}}.Bytes(), "version 4": file(4, "{}", nil), "descr: it holds c8": Header{"c8", Shape{0}}.Bytes(),
		"descr: the type": Header{"O", Shape{0}}.Bytes(), "no Python dictionary": file(1, "{'descr' 1", nil),
		"shape: (-1,)": file(1, "{'descr': '<f4', 'fortran_order': False, 'shape': (-1,)}", nil),
	} {
		_, err := floatsOf(data)
		testdev.Refused(t, err, "x.npy: ", cause)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(file(2, "{'descr': '>f8', 'fortran_order': True, 'shape': (2, 1, 2)}", make([]byte, 32)))
	f.Add(Header{F4, Shape{0, 3}}.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		if values, err := floatsOf(data); err != nil {
			testdev.Refused(t, err)
		} else if 4*len(values) > len(data) {
			t.Errorf("%d values from %d bytes", len(values), len(data))
		}
	})
}
