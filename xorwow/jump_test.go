package xorwow

import (
	"crypto/md5"
	"fmt"
	"testing"

	"github.com/lockstep/lockstep/internal/memory/memview"
)

func TestJumpMatrixIsCuRANDs(t *testing.T) {
	if got := fmt.Sprintf("%x", md5.Sum(memview.Bytes(jumpMatrix(bySubsequences, 1)[:]))); got != "96828e9bf0652456e8dcf16b06d320d3" {
		t.Errorf("the MD5 of T^(2^67) is %s", got)
	}
}

func TestPeriodDividesTwoToThe160LessOne(t *testing.T) {
	x, modulus := polynomial{2}, characteristic()
	for range degree {
		x = x.times(x, modulus)
	}
	if x != (polynomial{2}) {
		t.Errorf("x^(2^160) is %x", x)
	}
}
