package npy

import (
	"io"

	"github.com/lockstep/lockstep/internal/hostmem"
)

const (
	bandBytes = 32 << 20 // of the rows that are reordered at a time
	readBytes = 64 << 10 // up to which short columns are read together
)

// transposer reads an array that is stored in Fortran order, in C order.
//
// Call an index of the first axis a row, and an index of all the other axes a
// column. Fortran order stores each column whole, so a band of rows is gathered
// from one stretch of every column.
type transposer struct {
	stored        io.ReaderAt
	laterAxes     Shape
	elementBytes  int
	rows, columns int

	nextRow int
	band    []byte // room for some whole rows
	unread  []byte // the part of band that is still to be given
}

// newTransposer takes an array that is not empty.
func newTransposer(h Header, stored io.ReaderAt) (*transposer, error) {
	t := &transposer{
		stored:       stored,
		laterAxes:    h.Shape[1:],
		elementBytes: h.Type.Size(),
		rows:         int(h.Shape[0]),
		columns:      int(h.Shape[1:].Count()),
	}
	bandRows := min(max(bandBytes/t.rowBytes(), 1), t.rows)
	var err error
	t.band, err = hostmem.Make[byte](uint64(bandRows * t.rowBytes()))
	return t, err
}

func (t *transposer) rowBytes() int { return t.columns * t.elementBytes }

func (t *transposer) Read(p []byte) (int, error) {
	if len(t.unread) == 0 {
		if t.nextRow == t.rows {
			return 0, io.EOF
		}
		if err := t.gatherBand(); err != nil {
			return 0, err
		}
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

// seek goes to a byte of the array in C order.
func (t *transposer) seek(to uint64) error {
	t.nextRow, t.unread = int(to)/t.rowBytes(), nil
	_, err := io.CopyN(io.Discard, t, int64(to)%int64(t.rowBytes()))
	return err
}

func (t *transposer) gatherBand() error {
	bandRows := min(len(t.band)/t.rowBytes(), t.rows-t.nextRow)
	columnBytes := t.rows * t.elementBytes
	stretchBytes := bandRows * t.elementBytes
	// One read goes from the stretch of its first column to the end of that of its last.
	span := func(columns int) int { return (columns-1)*columnBytes + stretchBytes }
	columnsPerRead := min(max(readBytes/columnBytes, 1), t.columns)
	buffer := make([]byte, span(columnsPerRead))

	for first := 0; first < t.columns; first += columnsPerRead {
		n := min(columnsPerRead, t.columns-first)
		offset := first*columnBytes + t.nextRow*t.elementBytes
		if _, err := t.stored.ReadAt(buffer[:span(n)], int64(offset)); err != nil {
			return err
		}
		for k := range n {
			t.scatter(first+k, buffer[k*columnBytes:][:stretchBytes])
		}
	}
	t.nextRow += bandRows
	t.unread = t.band[:bandRows*t.rowBytes()]
	return nil
}

// scatter puts one element of a column's stretch into each row of the band.
func (t *transposer) scatter(column int, stretch []byte) {
	at := t.placeInRow(column) * t.elementBytes
	for from := 0; from < len(stretch); from += t.elementBytes {
		copy(t.band[at:], stretch[from:from+t.elementBytes])
		at += t.rowBytes()
	}
}

// placeInRow turns a Fortran index over the later axes, in which the first of
// them moves fastest, into a C index, in which the last does.
func (t *transposer) placeInRow(column int) (place int) {
	for _, length := range t.laterAxes {
		place = place*int(length) + column%int(length)
		column /= int(length)
	}
	return place
}
