package kernelabi

import (
	"testing"
	"unsafe"
)

func TestTheStatedSizesAreThoseOfTheStructs(t *testing.T) {
	if unsafe.Sizeof(Frame{}) != FrameBytes || unsafe.Sizeof(Place{}) != PlaceBytes {
		t.Errorf("a Frame has %d bytes, and a Place %d", unsafe.Sizeof(Frame{}), unsafe.Sizeof(Place{}))
	}
	if at := unsafe.Offsetof(Frame{}.Lanes); at%LineBytes != 0 {
		t.Errorf("vector code cannot load the lanes from offset %d", at)
	}
}
