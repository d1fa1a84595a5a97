package hostmem

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"testing"
)

func TestCopyInAnyNumberOfParts(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	for _, n := range []int{0, 1, 4<<20 - 1, 4 << 20, 9<<20 + 3} {
		src, dst := make([]byte, n), make([]byte, n+1)
		_, _ = rand.NewChaCha8([32]byte{}).Read(src)
		if Copy(dst, src); !bytes.Equal(dst, append(src, 0)) {
			t.Errorf("%d bytes were not copied as they are", n)
		}
	}
}
