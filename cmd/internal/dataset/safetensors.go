package dataset

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// A safetensors file is 8 bytes of length, a header of that length in JSON, and the tensors' bytes with no gap between them.
const (
	lengthBytes = 8
	// maxHeaderBytes is the limit of the format's own library.
	maxHeaderBytes = 100_000_000
	maxEntryBytes  = 4096
)

// tensorTypes gives our names for the format's.
var tensorTypes = map[string]string{
	"BOOL": "bool", "U8": "uint8", "U16": "uint16", "U32": "uint32", "U64": "uint64",
	"I8": "int8", "I16": "int16", "I32": "int32", "I64": "int64",
	"F16": "float16", "BF16": "bfloat16", "F32": "float32", "F64": "float64", "C64": "complex64",
	"F8_E4M3": "float8_e4m3fn", "F8_E5M2": "float8_e5m2",
	"F8_E8M0": "float8_e8m0fnu", "F8_E4M3FNUZ": "float8_e4m3fnuz", "F8_E5M2FNUZ": "float8_e5m2fnuz",
}

// packedBits has the widths of the types that are narrower than a byte. Such a tensor is read as a list of bytes.
var packedBits = map[string]uint64{"F4": 4, "F6_E2M3": 6, "F6_E3M2": 6}

func isSafetensors(input *inputfile.File) bool {
	head := input.Head(lengthBytes + 2)
	hasHeader := len(head) == lengthBytes+2 && binary.LittleEndian.Uint64(head) <= maxHeaderBytes && string(head[lengthBytes:]) == `{"`
	return hasHeader || hasExtension(input.Name, ".safetensors")
}

// tensorEntry is what the header says of a tensor.
type tensorEntry struct {
	name    string
	Dtype   string    `json:"dtype"`
	Shape   npy.Shape `json:"shape"`
	Offsets []uint64  `json:"data_offsets"` // of its start and its end, from the end of the header
}

func (s *Set) addSafetensors() error {
	head := s.input.Head(lengthBytes)
	if len(head) < lengthBytes {
		return inputerr.Errorf("%s: the file is truncated within its header", s.Path)
	}
	headerBytes, afterLength := binary.LittleEndian.Uint64(head), uint64(s.input.Size()-lengthBytes)
	if headerBytes > min(afterLength, maxHeaderBytes) {
		return inputerr.Errorf("%s: it is truncated, or is no .safetensors: its header claims %d bytes, of the %d that follow and the %d that one may have",
			s.Path, headerBytes, afterLength, maxHeaderBytes)
	}
	entries, err := readEntries(json.NewDecoder(io.NewSectionReader(s.input, lengthBytes, int64(headerBytes))))
	if err == nil {
		err = checkPlaces(entries, afterLength-headerBytes)
	}
	if err != nil {
		return inputerr.Errorf("%s: the header of the .safetensors: %w", s.Path, err)
	}
	for _, entry := range entries {
		open := func(context.Context) (*File, error) { return s.openTensor(entry, int64(lengthBytes+headerBytes)) }
		if err := s.Add(entry.name, open); err != nil {
			return err
		}
	}
	return nil
}

// readEntries goes key by key, since a map would hide a name that is there twice.
func readEntries(header *json.Decoder) (entries []tensorEntry, err error) {
	if start, _ := header.Token(); start != json.Delim('{') {
		return nil, errors.New("it is no JSON object")
	}
	for header.More() && len(entries) <= maxArrays {
		key, err := header.Token()
		var value json.RawMessage
		if err := cmp.Or(err, header.Decode(&value)); err != nil {
			return nil, err
		}
		name, _ := key.(string) // the decoder allows no other key
		if name == "__metadata__" {
			continue
		}
		entry := tensorEntry{name: name}
		if len(value) > maxEntryBytes || json.Unmarshal(value, &entry) != nil || !entry.isWhole() {
			return nil, fmt.Errorf("%.200q needs a dtype, a shape of up to %d lengths, and two data_offsets that do not fall", name, npy.MaxAxes)
		}
		entries = append(entries, entry)
	}
	if len(entries) > maxArrays {
		return nil, fmt.Errorf("a set may have up to %d arrays", maxArrays)
	}
	_, err = header.Token()
	return entries, err
}

func (e *tensorEntry) isWhole() bool {
	return e.Dtype != "" && e.Shape != nil && len(e.Shape) <= npy.MaxAxes && len(e.Offsets) == 2 && e.Offsets[0] <= e.Offsets[1]
}

// checkPlaces holds the tensors to the format's rule: they cover the data, and each byte once.
func checkPlaces(entries []tensorEntry, dataBytes uint64) error {
	slices.SortFunc(entries, func(a, b tensorEntry) int { return slices.Compare(a.Offsets, b.Offsets) })
	var end uint64
	for _, e := range entries {
		if e.Offsets[0] != end {
			return fmt.Errorf("data_offsets: %.200q starts at byte %d, but the tensors before it end at %d", e.name, e.Offsets[0], end)
		}
		end = e.Offsets[1]
	}
	switch {
	case end > dataBytes:
		return fmt.Errorf("data_offsets: it promises %d bytes of data, but the file is truncated after %d", end, dataBytes)
	case end < dataBytes:
		return fmt.Errorf("data_offsets: it promises %d bytes of data, but %d follow", end, dataBytes)
	}
	return nil
}

func (s *Set) openTensor(e tensorEntry, dataStart int64) (*File, error) {
	path, size := s.PathOf(e.name), e.Offsets[1]-e.Offsets[0]
	element, err := npy.ParseDType(tensorTypes[e.Dtype])
	shape := e.Shape
	if bits, isPacked := packedBits[e.Dtype]; isPacked {
		element, shape = npy.OpaqueType(e.Dtype), npy.Shape{npy.Shape{e.Shape.Count(), bits}.Count() / 8}
	} else if err != nil {
		return nil, inputerr.Errorf("%s: dtype: %.40q %w", path, e.Dtype, npy.ErrType)
	}
	if npy.InCOrder(element, shape).DataBytes() != size {
		return nil, inputerr.Errorf("%s: shape: %v of %s is not the %d bytes between its data_offsets", path, e.Shape, e.Dtype, size)
	}
	return Of(path, io.NewSectionReader(s.input, dataStart+int64(e.Offsets[0]), int64(size)), element, shape), nil
}
