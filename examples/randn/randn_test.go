package main

import "fmt"

// The bits that PyTorch 2.11 gave on an H100 are 3e46acdd 400a53f2 be302def 3f595c01.
func Example() {
	fmt.Println(randn(42, 4))
	// Output: [0.1940188 2.1613736 -0.17205022 0.8490601] <nil>
}
