package main

import (
	"io"
	"runtime"
	"strconv"
	"sync"

	"github.com/lockstep/lockstep/sphoton"
	"github.com/lockstep/lockstep/variate"
)

// textWriter spells values on all cores, since that takes far longer than making them.
type textWriter[T any] struct {
	w      io.Writer
	spell  func(dst []byte, values []T, index uint64) []byte
	index  uint64
	pieces [][]byte
}

func (t *textWriter[T]) write(values []T) error {
	const pieceValues, maxPieces = 4096, 32
	if t.pieces == nil {
		t.pieces = make([][]byte, min(runtime.GOMAXPROCS(0), maxPieces))
	}
	for len(values) > 0 {
		var spelling sync.WaitGroup
		for i := range t.pieces {
			part, index := values[:min(len(values), pieceValues)], t.index
			values = values[len(part):]
			t.index += uint64(len(part))
			spelling.Go(func() { t.pieces[i] = t.spell(t.pieces[i][:0], part, index) })
		}
		spelling.Wait()
		for _, piece := range t.pieces {
			if _, err := t.w.Write(piece); err != nil {
				return err
			}
		}
	}
	return nil
}

func spellPhotons(dst []byte, photons []sphoton.Photon, _ uint64) []byte {
	return sphoton.AppendText(dst, photons)
}

// spellNumbers writes perLine values a line, in the fewest digits that give each one back.
func spellNumbers[T variate.Value](perLine uint64) func([]byte, []T, uint64) []byte {
	return func(dst []byte, values []T, index uint64) []byte {
		for _, value := range values {
			switch v := any(value).(type) {
			case uint32:
				dst = strconv.AppendUint(dst, uint64(v), 10)
			case float32:
				dst = strconv.AppendFloat(dst, float64(v), 'g', -1, 32)
			case float64:
				dst = strconv.AppendFloat(dst, v, 'g', -1, 64)
			}
			index++
			if index%perLine == 0 {
				dst = append(dst, '\n')
			} else {
				dst = append(dst, ' ')
			}
		}
		return dst
	}
}
