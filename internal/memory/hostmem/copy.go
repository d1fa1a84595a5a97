package hostmem

import (
	"runtime"
	"sync"
)

// Copy is copy on several cores, for a dst that has room. One core takes ten times as
// long over the page faults of new memory as a GPU takes to deliver the bytes.
func Copy(dst, src []byte) {
	const leastPart = 2 << 20 // a huge page
	part := max(len(src)/runtime.GOMAXPROCS(0), leastPart)
	var copying sync.WaitGroup
	for ; len(src) >= 2*part; dst, src = dst[part:], src[part:] {
		to, from := dst[:part], src[:part]
		copying.Go(func() { copy(to, from) })
	}
	copy(dst, src)
	copying.Wait()
}
