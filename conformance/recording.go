package conformance

import (
	"bytes"
	"crypto/sha256"
	"fmt"
)

// Recording is what a GPU gave for a case, by any program.
type Recording struct {
	// SHA256 has the digest, in hex, of the first output, and perhaps of the next ones.
	SHA256 []string
	// Head is the start of the first output, if that is known. A difference there can be told by its item.
	Head []byte
	// Stored, if set, turns the first output into the form that was hashed.
	Stored func(output []byte) []byte

	hasAllOutputs bool
}

// fits reports whether the recording can be of a case with so many outputs.
func (r *Recording) fits(outputs int) bool {
	recorded := len(r.SHA256)
	return recorded == outputs || 0 < recorded && recorded < outputs && !r.hasAllOutputs
}

func (r *Recording) check(outputs []*output) *Mismatch {
	first := outputs[0]
	data := first.data()
	wholeItems := len(r.Head) - len(r.Head)%first.element.Size()
	if head := r.Head[:min(wholeItems, len(data))]; !bytes.HasPrefix(data, head) {
		m := compare(first, data[:len(head)], head)
		m.Reference = "the recording"
		return m
	}
	for i, want := range r.SHA256 {
		data := outputs[i].data()
		if i == 0 && r.Stored != nil {
			data = r.Stored(data)
		}
		if got := digest(data); got != want {
			return &Mismatch{Output: outputs[i].label, Fault: NotAsRecorded, Reference: "the recording", Got: got, Want: want}
		}
	}
	return nil
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
