package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// MaxAxes is as many as numpy allows.
const MaxAxes = 64

const (
	maxHeaderBytes = 16 << 20
	newestVersion  = 3
)

var errShortHeader = errors.New("the file is truncated within its header")

// Storage is how an array lies in a file.
type Storage struct {
	Header
	Element *DType
	// DataStart is the size of the header.
	DataStart int64
	fortran   bool
}

// InCOrder is the Storage of an array that has no header of this kind.
func InCOrder(element *DType, shape Shape) Storage {
	return Storage{Header: Header{codeOf(element), shape}, Element: element}
}

// IsTransposed reports whether the elements are stored out of C order, so that reading takes random access.
func (s Storage) IsTransposed() bool { return s.fortran && len(s.Shape) > 1 && s.DataBytes() > 0 }

// AsStored is the same array, read without reordering.
func (s Storage) AsStored() Storage {
	s.fortran = false
	return s
}

// ReadHeader leaves source at the data. The name is what errors call it.
func ReadHeader(name string, source io.Reader) (Storage, error) {
	s, err := readHeader(source)
	if err != nil {
		return Storage{}, inputerr.Errorf("%s: %w", name, err)
	}
	return s, nil
}

// A header is the magic, two bytes of version, the length of a Python dictionary, and that dictionary.
func readHeader(r io.Reader) (Storage, error) {
	version, err := readVersion(r)
	if err != nil {
		return Storage{}, err
	}
	lengthBytes := 4
	if version == 1 {
		lengthBytes = 2
	}
	field, err := readPart(r, lengthBytes)
	if err != nil {
		return Storage{}, err
	}
	length := binary.LittleEndian.Uint32(append(field, 0, 0))
	if length > maxHeaderBytes {
		return Storage{}, fmt.Errorf("the header is longer than %d MiB", maxHeaderBytes>>20)
	}
	dict, err := readPart(r, int(length))
	if err != nil {
		return Storage{}, err
	}
	if version < newestVersion { // which alone is UTF-8
		dict, _ = charmap.ISO8859_1.NewDecoder().Bytes(dict) // every byte is a character
	}
	s, err := parseDict(string(dict))
	s.DataStart = int64(len(Magic)+2+lengthBytes) + int64(length)
	return s, err
}

// readVersion checks the magic, and returns the major version.
func readVersion(r io.Reader) (byte, error) {
	lead, err := readPart(r, len(Magic)+2)
	if err != nil && !errors.Is(err, errShortHeader) {
		return 0, err
	}
	if err := inputfile.RefuseContainer(lead); err != nil {
		return 0, err
	}
	magic := string(lead[:min(len(lead), len(Magic))])
	switch {
	case len(lead) == 0:
		return 0, errors.New("the file is empty")
	case !strings.HasPrefix(Magic, magic):
		return 0, errors.New("not a .npy file")
	case err != nil:
		return 0, err
	}
	version := lead[len(Magic)]
	if version < 1 || version > newestVersion {
		return 0, fmt.Errorf(".npy version %d is unknown", version)
	}
	return version, nil
}

// readPart reads n bytes of the header, and allocates no more than the file has.
func readPart(r io.Reader, n int) ([]byte, error) {
	part, err := io.ReadAll(io.LimitReader(r, int64(n)))
	if err == nil && len(part) < n {
		err = errShortHeader
	}
	return part, err
}

func parseDict(source string) (Storage, error) {
	dict, err := parseLiteral(source)
	if err != nil {
		return Storage{}, fmt.Errorf("the header is no Python dictionary: %w", err)
	}
	descr, hasDescr := dict.entry("descr")
	order, _ := dict.entry("fortran_order")
	axes, hasShape := dict.entry("shape")
	if !hasDescr || !hasShape || order.text != "True" && order.text != "False" {
		return Storage{}, errors.New("the header needs a descr, a fortran_order and a shape")
	}
	element, err := parseDescr(descr)
	if err != nil {
		return Storage{}, fmt.Errorf("descr: %w", err)
	}
	shape, err := parseShape(axes)
	s := InCOrder(element, shape)
	s.fortran = order.text == "True"
	return s, err
}

// parseShape takes a tuple, or one length.
func parseShape(axes literal) (Shape, error) {
	lengths := axes.items
	if axes.opener == 0 || axes.isString() {
		lengths = []literal{axes}
	}
	var shape Shape
	for _, length := range lengths {
		digits := strings.TrimSuffix(length.text, "L") // as Python 2 ends a long integer
		n, err := strconv.ParseUint(digits, 10, 63)
		if err != nil || len(shape) == MaxAxes {
			return nil, fmt.Errorf("shape: %.60s is not a list of at most %d lengths", axes.text, MaxAxes)
		}
		shape = append(shape, n)
	}
	return shape, nil
}
