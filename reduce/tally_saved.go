package reduce

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// This is the saved form of a tally, which docs/formats.md describes: a header, each cell, and a checksum.

const (
	tallyMagic   = "LKSTPTLY"
	tallyVersion = 1
)

// tallyHeader is in big-endian order.
type tallyHeader struct {
	Magic   [len(tallyMagic)]byte
	Version uint8
	savedShape
}

type savedShape struct {
	TermBits    uint8
	Cells       uint64
	Unit, Limit uint64 // the bits of floats, and 0 without a quantum
}

func (s savedShape) String() string {
	text := fmt.Sprintf("%d cells of float%d", s.Cells, s.TermBits)
	if s.Unit == 0 && s.Limit == 0 {
		return text + " and no Quantum"
	}
	return fmt.Sprintf("%s and Quantum(%x, %v)", text, math.Float64frombits(s.Unit), math.Float64frombits(s.Limit))
}

func (s *tallyState) header() tallyHeader {
	shape := savedShape{uint8(8 * s.termBytes), uint64(s.Cells), math.Float64bits(s.quantum.unit), math.Float64bits(s.quantum.limit)}
	return tallyHeader{[len(tallyMagic)]byte([]byte(tallyMagic)), tallyVersion, shape}
}

func (s *tallyState) save(ctx context.Context, w io.Writer) error {
	if w == nil {
		return inputerr.Errorf("the writer is nil")
	}
	checksum := crc32.NewIEEE()
	out := bufio.NewWriter(io.MultiWriter(w, checksum))
	if err := binary.Write(out, binary.BigEndian, s.header()); err != nil {
		return err
	}
	var cell exactCell
	err := s.eachChunk(ctx, func(c *chunk) error {
		for k := range c.cells {
			c.read(k, &cell)
			if _, err := out.Write(cell.appendTo(out.AvailableBuffer(), s.savedShift())); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return binary.Write(w, binary.BigEndian, checksum.Sum32())
}

// savedShift takes our unit to that of the saved form. Without a quantum ours is half the least subnormal.
func (s *tallyState) savedShift() uint {
	if s.HasQuantum() {
		return 0
	}
	return storedShift
}

// merge goes through the cells twice: to see that every sum can be had, and then to store them.
func (s *tallyState) merge(ctx context.Context, cells []byte) error {
	if err := s.addSaved(ctx, cells, func(*chunk) error { return nil }); err != nil {
		return err
	}
	return s.changing(context.WithoutCancel(ctx), func(ctx context.Context) error { return s.addSaved(ctx, cells, (*chunk).upload) })
}

var errDamaged = inputerr.Errorf("the checksum of the saved tally does not match: it is damaged or cut short, or other data follows it")

// readCells checks all that is around the cells.
func (s *tallyState) readCells(r io.Reader) ([]byte, error) {
	if r == nil {
		return nil, inputerr.Errorf("the reader is nil")
	}
	own := s.header()
	head, err := io.ReadAll(io.LimitReader(r, int64(binary.Size(own))))
	if err != nil {
		return nil, err
	}
	if err := checkHeader(head, own); err != nil {
		return nil, err
	}
	const beyond = 1 // so that what follows a tally is seen
	all := bytes.NewBuffer(head)
	if _, err := all.ReadFrom(io.LimitReader(r, int64(s.Cells)*mostCellBytes+checksumBytes+beyond)); err != nil {
		return nil, err
	}
	data, end := all.Bytes(), all.Len()-checksumBytes
	if end < len(head) || checksumOf(data) != binary.BigEndian.Uint32(data[end:]) {
		return nil, errDamaged
	}
	return data[len(head):end], nil
}

func checkHeader(head []byte, own tallyHeader) error {
	var saved tallyHeader
	_, err := binary.Decode(head, binary.BigEndian, &saved)
	rest, isOurs := bytes.CutPrefix(head, own.Magic[:])
	switch {
	case len(head) == 0:
		return inputerr.Errorf("the input is empty")
	case !isOurs:
		return inputerr.Errorf("the input is no saved tally: it starts with %.8q, not %q", head, tallyMagic)
	case len(rest) > 0 && rest[0] != tallyVersion:
		return inputerr.Errorf("the saved tally's version is %d, and this release of lockstep reads %d", rest[0], tallyVersion)
	case err != nil:
		return inputerr.Errorf("the saved tally is cut short, within its header")
	case saved != own:
		return inputerr.Errorf("it has %v, but the saved tally has %v", own.savedShape, saved.savedShape)
	}
	return nil
}

// addSaved adds the saved cells to a copy of each chunk, and hands that on.
func (s *tallyState) addSaved(ctx context.Context, saved []byte, then func(*chunk) error) error {
	var own, other exactCell
	reach := s.reach()
	err := s.eachChunk(ctx, func(c *chunk) (err error) {
		for k := range c.cells {
			if saved, err = other.decode(saved, s.savedShift()); err != nil {
				return inputerr.Errorf("cell %d of the saved tally %w", c.first+k, err)
			}
			if other.isZero() {
				continue
			}
			c.read(k, &own)
			if err := s.addCell(&own, &other, reach); err != nil {
				return fmt.Errorf("cell %d %w", c.first+k, err)
			}
			c.write(k, &own)
		}
		return then(c)
	})
	if err == nil && len(saved) > 0 {
		return inputerr.Errorf("the saved tally has %d bytes after its last cell", len(saved))
	}
	return err
}

var errCutShort = errors.New("is cut short")
