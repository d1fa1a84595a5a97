package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/internal/inputfile"
)

const (
	maxHeaderBytes = 16 << 20
	maxAxes        = 64
	newestVersion  = 3
)

var errShortHeader = errors.New("the file is truncated within its header")

// storage is a header as found in a file.
type storage struct {
	Header
	bigEndian, fortran bool
}

// readHeader leaves r at the data. A header is the magic, two bytes of version,
// the length of a Python dictionary, and that dictionary.
func readHeader(r io.Reader) (storage, error) {
	version, err := readVersion(r)
	if err != nil {
		return storage{}, err
	}
	lengthBytes := 4
	if version == 1 {
		lengthBytes = 2
	}
	field, err := readPart(r, lengthBytes)
	if err != nil {
		return storage{}, err
	}
	length := binary.LittleEndian.Uint32(append(field, 0, 0))
	if length > maxHeaderBytes {
		return storage{}, fmt.Errorf("the header is longer than %d MiB", maxHeaderBytes>>20)
	}
	dict, err := readPart(r, int(length))
	if err != nil {
		return storage{}, err
	}
	return parseDict(string(dict))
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

// dictEntry matches one key of the dictionary and its value.
func dictEntry(key, value string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`['"]` + key + `['"]\s*:\s*` + value) })
}

var (
	descrEntry = dictEntry("descr", `['"]([<>|=]?)([^'"]*)['"]`) // the byte order and the type
	orderEntry = dictEntry("fortran_order", `(True|False)`)
	shapeEntry = dictEntry("shape", `\(([^)]*)\)`)
)

func parseDict(dict string) (storage, error) {
	descr := descrEntry().FindStringSubmatch(dict)
	order := orderEntry().FindStringSubmatch(dict)
	axes := shapeEntry().FindStringSubmatch(dict)
	if descr == nil || order == nil || axes == nil {
		return storage{}, errors.New("the header needs a plain descr, a fortran_order and a shape")
	}
	byteOrder, element := descr[1], Type(descr[2])
	if !slices.Contains([]Type{F4, F8, U4, U8, I4, I8}, element) {
		return storage{}, fmt.Errorf("descr: the type %.20q is not a 4- or 8-byte number", element)
	}
	shape, err := parseShape(axes[1])
	if err != nil {
		return storage{}, err
	}
	return storage{Header: Header{element, shape}, bigEndian: byteOrder == ">", fortran: order[1] == "True"}, nil
}

func parseShape(axes string) (Shape, error) {
	var shape Shape
	for axis := range strings.FieldsSeq(strings.ReplaceAll(axes, ",", " ")) {
		digits := strings.TrimSuffix(axis, "L") // as Python 2 ends a long integer
		n, err := strconv.ParseUint(digits, 10, 63)
		if err != nil || len(shape) == maxAxes {
			return nil, fmt.Errorf("shape: (%.60s) is not a list of at most %d lengths", axes, maxAxes)
		}
		shape = append(shape, n)
	}
	return shape, nil
}
