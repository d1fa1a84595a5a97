package main

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/lockstep/lockstep/internal/memory/memview"
)

// The bits that PyTorch 2.11 gave on an H100 are 3e46acdd 400a53f2 be302def 3f595c01.
func Example() {
	fmt.Println(randn(42, "H100", 4))
	// Output: [0.1940188 2.1613736 -0.17205022 0.8490601] <nil>
}

// Element 858 is +0, where the device API's normal is -0. The digest is of PyTorch 2.11 on an H100.
func TestZeroHasPyTorchsSign(t *testing.T) {
	values, err := randn(72881, "H100", 1000)
	got := fmt.Sprintf("%x", sha256.Sum256(memview.Bytes(values)))
	if err != nil || got != "133027b43dc798e3c67c29cf3aa4a99044e9cdda9471c506a5373ae592d7ae56" {
		t.Errorf("got %s, %v", got, err)
	}
}
