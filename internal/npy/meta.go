package npy

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/text"
)

// Meta is the key:value lines that Opticks keeps beside an array, in order.
type Meta []Entry

// Entry is one line of a Meta.
type Entry struct{ Key, Value string }

// MetaPath is NAME_meta.txt for NAME.npy.
func MetaPath(path string) string {
	if extension := filepath.Ext(path); strings.EqualFold(extension, ".npy") {
		path = strings.TrimSuffix(path, extension)
	}
	return path + "_meta.txt"
}

// Get is the last value of key, or "".
func (m Meta) Get(key string) (value string) {
	for _, e := range m {
		if e.Key == key {
			value = e.Value
		}
	}
	return value
}

// With appends a line.
func (m Meta) With(key, value string) Meta { return append(m[:len(m):len(m)], Entry{key, value}) }

// Bytes is the file. A line break in a value is spelled \n, so that it cannot start a line.
func (m Meta) Bytes() (out []byte) {
	oneLine := strings.NewReplacer("\n", `\n`, "\r", `\r`)
	for _, e := range m {
		out = fmt.Appendf(out, "%s:%s\n", e.Key, oneLine.Replace(e.Value))
	}
	return out
}

// ReadMeta reads the lines beside the array at path, with their keys in lower
// case. It returns nil if there is no such file.
func ReadMeta(path string) (Meta, error) {
	file, err := os.Open(MetaPath(path))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, inputerr.Errorf("%w", err)
	}
	defer file.Close()
	meta, lines := Meta{}, text.NewLines(io.LimitReader(file, 64<<20))
	for lines.Scan() {
		if key, value, ok := strings.Cut(lines.Text(), ":"); ok {
			meta = append(meta, Entry{strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)})
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return meta, nil
}
