package npy

import (
	"io"
)

const (
	bandBytes = 32 << 20 // of the rows that are reordered at a time
	readBytes = 64 << 10
	// Reading past a column of this size costs about as much as a call to the system.
	shortColumnBytes = 8 << 10
)

// transposer reads an array that is stored in Fortran order, in C order and in constant memory.
//
// One axis is that of the rows: the first for which a row, with all the later axes, fits in a band.
// Call an index of the later axes a column, and an index of the earlier ones, if there are any, a sheet.
// Fortran order stores each column whole, with the sheets interleaved. So a band of one sheet's
// rows is gathered from one stretch of every column.
type transposer struct {
	stored                 io.ReaderAt
	earlierAxes, laterAxes Shape
	elementBytes           int
	sheets, rows, columns  int
	bandRows               int

	nextRow int    // counted through all the sheets
	band    []byte // nil until it is needed
	unread  []byte // the part of band that is still to be given

	window      []byte // what was last read of stored
	windowStart int
}

// newTransposer takes an array that is not empty.
func newTransposer(h Header, stored io.ReaderAt, mostBytes int) *transposer {
	axis := 0
	for axis < len(h.Shape)-1 && int(h.Shape[axis+1:].Count())*h.Type.Size() > mostBytes {
		axis++
	}
	t := &transposer{
		stored:       stored,
		earlierAxes:  h.Shape[:axis],
		laterAxes:    h.Shape[axis+1:],
		elementBytes: h.Type.Size(),
		sheets:       int(h.Shape[:axis].Count()),
		rows:         int(h.Shape[axis]),
		columns:      int(h.Shape[axis+1:].Count()),
	}
	t.bandRows = min(max(mostBytes/t.rowBytes(), 1), t.rows)
	return t
}

func (t *transposer) rowBytes() int { return t.columns * t.elementBytes }

func (t *transposer) Read(p []byte) (int, error) {
	if len(t.unread) == 0 {
		if t.nextRow == t.sheets*t.rows {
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
	if t.band == nil {
		t.band = make([]byte, t.bandRows*t.rowBytes())
	}
	sheet, firstRow := t.nextRow/t.rows, t.nextRow%t.rows
	band := t.band[:min(t.bandRows, t.rows-firstRow)*t.rowBytes()]
	rowPitch := t.sheets * t.elementBytes // in the file
	start := fortranIndex(t.earlierAxes, sheet)*t.elementBytes + firstRow*rowPitch
	for column := range t.columns {
		place := CIndex(t.laterAxes, column) * t.elementBytes
		if err := t.gatherStretch(band[place:], start+column*t.rows*rowPitch, rowPitch); err != nil {
			return err
		}
	}
	t.nextRow += len(band) / t.rowBytes()
	t.unread = band
	return nil
}

// gatherStretch puts an element of one column into each row of the band, from a byte of the file on.
func (t *transposer) gatherStretch(band []byte, from, rowPitch int) error {
	columnBytes := t.rows * rowPitch
	// Short columns are read together. Of a long one, no more is read than this band needs.
	end := t.columns * columnBytes
	if columnBytes > shortColumnBytes {
		end = from + (len(band)-1)/t.rowBytes()*rowPitch + t.elementBytes
	}
	for at := 0; at < len(band); at, from = at+t.rowBytes(), from+rowPitch {
		if from < t.windowStart || from+t.elementBytes > t.windowStart+len(t.window) {
			if err := t.moveWindow(from, end); err != nil {
				return err
			}
		}
		copy(band[at:], t.window[from-t.windowStart:][:t.elementBytes])
	}
	return nil
}

func (t *transposer) moveWindow(start, end int) error {
	size := min(max(readBytes, t.elementBytes), end-start)
	if size > cap(t.window) {
		t.window = make([]byte, size)
	}
	t.window, t.windowStart = t.window[:size], start
	_, err := t.stored.ReadAt(t.window, int64(start))
	return err
}

// CIndex turns a Fortran index over some axes, in which the first moves fastest, into a C index, in which the last does.
func CIndex(axes Shape, fortran int) (c int) {
	for _, length := range axes {
		c = c*int(length) + fortran%int(length)
		fortran /= int(length)
	}
	return c
}

// fortranIndex is the inverse of CIndex.
func fortranIndex(axes Shape, c int) (fortran int) {
	for axis := len(axes) - 1; axis >= 0; axis-- {
		length := int(axes[axis])
		fortran = fortran*length + c%length
		c /= length
	}
	return fortran
}
