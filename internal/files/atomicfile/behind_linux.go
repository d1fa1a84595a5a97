package atomicfile

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

const (
	stretchBytes = 16 << 20
	// So many stretches may be on their way to the disk.
	stretchesInFlight = 4
)

// writeBehind sends each stretch to the disk once it is full, and waits for an
// earlier one. Otherwise gigabytes pile up in memory, and the last sync, which
// no signal interrupts, takes seconds. The file has just grown from one size to another.
func writeBehind(file *os.File, from, to int64) error {
	const wait = unix.SYNC_FILE_RANGE_WAIT_BEFORE | unix.SYNC_FILE_RANGE_WRITE | unix.SYNC_FILE_RANGE_WAIT_AFTER
	for stretch := from / stretchBytes; stretch < to/stretchBytes; stretch++ {
		err := unix.SyncFileRange(int(file.Fd()), stretch*stretchBytes, stretchBytes, unix.SYNC_FILE_RANGE_WRITE)
		if err == nil && stretch >= stretchesInFlight {
			err = unix.SyncFileRange(int(file.Fd()), (stretch-stretchesInFlight)*stretchBytes, stretchBytes, wait)
		}
		// A failed write is reported once, so that sync would miss it. Any other error means "not supported".
		if errors.Is(err, unix.EIO) || errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
			return &fs.PathError{Op: "write", Err: err}
		}
	}
	return nil
}
