package kernelabi

import (
	"bytes"
	"crypto/sha256"
	"fmt"
)

// Digest identifies the text of a source file, however git checked its lines out.
func Digest(text []byte) string { return digest(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))) }

// TableDigest identifies a table by its numbers: in their order, little-endian, without padding or blank fields.
func TableDigest(numbers []byte) string { return digest(numbers) }

func digest(data []byte) string {
	const digestBytes = 12
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:digestBytes])
}

// GenerationNote is how PTX tells its generation: the number that a package's generated files share if they were written together.
func GenerationNote(generation uint64) string { return fmt.Sprintf("// Generation %#016x", generation) }
