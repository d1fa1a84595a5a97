package npy

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/text"
	"github.com/lockstep/lockstep/internal/inputerr"
)

const maxMetaBytes = 64 << 20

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

// With returns a copy with one more line.
func (m Meta) With(key, value string) Meta { return append(m[:len(m):len(m)], Entry{key, value}) }

// Bytes is the file. A line break in a value is spelled \n, so that it cannot start a line.
func (m Meta) Bytes() (out []byte) {
	oneLine := strings.NewReplacer("\n", `\n`, "\r", `\r`)
	for _, e := range m {
		out = fmt.Appendf(out, "%s:%s\n", e.Key, oneLine.Replace(e.Value))
	}
	return out
}

// Map gives each key its last value.
func (m Meta) Map() map[string]string {
	values := make(map[string]string, len(m))
	for _, e := range m {
		values[e.Key] = e.Value
	}
	return values
}

// FindMeta is the meta file of the array at path. If path is a symbolic link
// with none beside it, that is the one beside its target.
func FindMeta(path string) string {
	beside := MetaPath(path)
	if _, err := os.Stat(beside); err == nil {
		return beside
	}
	if _, err := os.Readlink(path); err != nil {
		return beside
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return beside
	}
	return MetaPath(target)
}

// ReadMeta reads the meta file of the array at path, with its keys in lower
// case. It returns nil if there is no such file.
func ReadMeta(path string) (Meta, error) {
	metaPath := FindMeta(path)
	if err := inputfile.CheckRegular(metaPath); err != nil {
		return nil, err
	}
	file, err := os.Open(metaPath)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, inputerr.Errorf("%w", err)
	}
	defer file.Close()

	limited := &io.LimitedReader{R: file, N: maxMetaBytes + 1}
	lines := text.NewLines(limited)
	meta := Meta{}
	for lines.Scan() {
		if key, value, ok := strings.Cut(lines.Text(), ":"); ok {
			meta = append(meta, Entry{strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)})
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", metaPath, err)
	}
	if limited.N == 0 {
		return nil, inputerr.Errorf("%s: a meta file may have up to %d MiB", metaPath, maxMetaBytes>>20)
	}
	return meta, nil
}

// HasOurMeta reports whether lockstep wrote the meta file of the array at path.
func HasOurMeta(path string) bool {
	meta, _ := ReadMeta(path) // one that cannot be read is not ours
	return meta.Get("lockstep_format") != ""
}
