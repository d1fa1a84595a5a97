package backend

import "fmt"

// Together calls f(t) for each t from 0 to n-1, in that order. In a kernel it also promises that those calls obey the rule for
// items: what one of them writes, in a buffer or in a variable that they share, no other uses, but by an atomic operation or a tally.
//
// So they can run side by side. On a GPU the item is then a block of threads, the variables that the calls write
// are its shared memory, and the return of Together is a barrier. On a CPU the calls are the lanes of vectors.
//
// In a kernel n must be a constant from 1 to 1024, and f may neither call Together nor append to a list.
// docs/together.md has the rest. If f panics, Together panics with an error that also gives t.
func Together(n int, f func(t int)) {
	t := 0
	defer func() {
		if t >= n {
			return
		}
		if cause := recover(); cause != nil {
			panic(memberPanic{t, cause})
		}
	}()
	for ; t < n; t++ {
		f(t)
	}
}

type memberPanic struct {
	t     int
	cause any // as recover gives it
}

func (p memberPanic) Error() string {
	return fmt.Sprintf("%v (in Together, where t is %d)", p.cause, p.t)
}

// Unwrap gives the cause, if that is an error.
func (p memberPanic) Unwrap() error {
	err, _ := p.cause.(error)
	return err
}
