package inputfile

import (
	"bytes"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// HeadBytes is as much of a file's start as RefuseContainer looks at.
const HeadBytes = 8

// containers are the files that people give in place of what they hold.
var containers = []struct{ magic, advice string }{
	{"PK\x03\x04", "a zip archive, such as an .npz or a workbook: unzip it and give the .npy that is in it, or save the sheet as CSV"},
	{"\x1f\x8b\x08", "compressed with gzip: unpack it, or pipe it in with zcat and give - as its name"},
	{"\x89HDF", "an HDF5 file: save the array that you want with numpy.save"},
	{"root\x00", "a ROOT file: save the array that you want with numpy.save"},
}

// RefuseContainer names a file, by its first bytes, that must be unpacked before it can be read.
func RefuseContainer(head []byte) error {
	for _, c := range containers {
		if bytes.HasPrefix(head, []byte(c.magic)) {
			return inputerr.Errorf("it is %s", c.advice)
		}
	}
	return nil
}
