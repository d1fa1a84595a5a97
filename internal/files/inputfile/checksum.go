package inputfile

import (
	"fmt"
	"hash"
	"hash/crc32"
	"io"
)

// NewChecksum returns the CRC-32C that meta files give of inputs and of data.
func NewChecksum() hash.Hash32 { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) }

// FormatChecksum spells a checksum as a meta file does.
func FormatChecksum(sum hash.Hash32) string { return fmt.Sprintf("%08x", sum.Sum32()) }

// OpenSummed is Open for an input whose Checksum will be wanted.
func OpenSummed(path string) (*File, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	f.sum = NewChecksum()
	return f, nil
}

// Checksum is that of the whole input. It reads whatever its reader has left.
func (f *File) Checksum() (string, error) {
	if _, err := io.Copy(io.Discard, f); err != nil {
		return "", fmt.Errorf("%s: %w", f.Name, err)
	}
	return FormatChecksum(f.sum), nil
}
