package cases

import (
	"bytes"
	"embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/conformance"
	"github.com/lockstep/lockstep/internal/files/npy"
)

//go:embed testdata/*.npy testdata/torch.json testdata/cerenkov.json testdata/curand_*.json
//go:embed testdata/xorwow_states.json testdata/pytorch_*.json testdata/math.json testdata/texture.json
//go:embed testdata/special_unit.json testdata/events
var recordings embed.FS

func recordedCase(kernel, name string, run func(*conformance.Trial) error, recorded *conformance.Recording) conformance.Case {
	return conformance.Case{Kernel: kernel, Name: name, Run: run, Recorded: recorded}
}

// entry has the keys of all the files of recordings.
type entry struct {
	Name, Function, Generator, Dist, Lookup, Table, Filter, Address string
	Program, Genstep, Firsts                                        string
	HDFactor                                                        int `json:"hd_factor"`
	Seed, Subsequence, Offset, Event, First, Step, Streams          uint64
	Count                                                           int
	Normalized                                                      bool
	SHA256                                                          string
	Head                                                            hexValues
}

// hexValues are a list, or one string with blanks between them.
type hexValues []string

func (h *hexValues) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, (*[]string)(h))
	}
	var text string
	err := json.Unmarshal(data, &text)
	*h = strings.Fields(text)
	return err
}

// recording reads Head as whole values in hex.
func (e entry) recording() *conformance.Recording {
	r := &conformance.Recording{SHA256: []string{e.SHA256}}
	for _, value := range e.Head {
		bits, _ := strconv.ParseUint(value, 16, 64) // a slip would show as a mismatch
		r.Head = append(r.Head, binary.LittleEndian.AppendUint64(nil, bits)[:len(value)/2]...)
	}
	return r
}

// loader reads the embedded files, and keeps its errors.
type loader struct{ err error }

func (l *loader) note(name string, err error) {
	if err != nil {
		l.err = errors.Join(l.err, fmt.Errorf("recording %s: %w", name, err))
	}
}

func (l *loader) entries(name string) (entries []entry) {
	data, err := recordings.ReadFile("testdata/" + name)
	if err == nil {
		err = json.Unmarshal(data, &entries)
	}
	l.note(name, err)
	return entries
}

func (l *loader) array(name string) ([]float32, npy.Shape) {
	data, err := recordings.ReadFile("testdata/" + name)
	l.note(name, err)
	r, err := npy.NewReader(name, bytes.NewReader(data))
	if err != nil {
		l.note(name, err)
		return nil, nil
	}
	values, err := npy.Floats[float32](r)
	l.note(name, err)
	return values, r.Shape
}
