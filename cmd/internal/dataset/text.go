package dataset

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"unicode"

	"github.com/lockstep/lockstep/internal/files/text"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/memview"
	"github.com/lockstep/lockstep/sphoton"
)

// checkIsText refuses a binary file by its start, which spares searching all of it for a photon.
func (f *File) checkIsText() error {
	const headBytes = 1024
	head, _ := io.ReadAll(text.Decode(bytes.NewReader(f.input.Head(headBytes)))) // bytes in memory have no errors
	if bytes.ContainsFunc(head, func(c rune) bool { return c < '\x1a' && !unicode.IsSpace(c) }) {
		return inputerr.Errorf("%s: it is binary data of a form that is not known; %s", f.Path, f.formsRead)
	}
	return nil
}

// CheckText reads as far as the first photon of a text, to tell that it is photon text at all.
// It uses up a pipe.
func (f *File) CheckText(ctx context.Context) error {
	if f.Text {
		for _, err := range f.Blocks(ctx, PhotonWords) {
			return err
		}
	}
	return nil
}

func (f *File) textBlocks(photons int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		if err := f.startPass(); err != nil {
			yield(nil, err)
			return
		}
		block, hasPhotons := make([]sphoton.Photon, 0, photons), false
		for p, err := range sphoton.ReadText(f.input) {
			if err != nil {
				yield(nil, f.textError(err, hasPhotons))
				return
			}
			block, hasPhotons = append(block, p), true
			if len(block) < cap(block) {
				continue
			}
			if !yield(memview.Bytes(block), nil) {
				return
			}
			block = block[:0]
		}
		if !hasPhotons {
			yield(nil, f.textError(inputerr.Errorf("it has only blanks and comments"), false))
		} else if len(block) > 0 {
			yield(memview.Bytes(block), nil)
		}
	}
}

func (f *File) textError(err error, hasPhotons bool) error {
	if hasPhotons || !errors.Is(err, inputerr.Err) {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return fmt.Errorf("%s: %w; so it is not photon text, and %s", f.Path, err, f.formsRead)
}
