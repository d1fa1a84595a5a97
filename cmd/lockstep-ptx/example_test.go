package main

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/layout"
	. "github.com/lockstep/lockstep/internal/testdev"
)

func Example() {
	type scaleArgs struct {
		X        backend.Buffer[float32]
		By, Plus float32
	}
	header := Must(renderHeader([]kernel{{name: "scale", args: layout.Of[scaleArgs]()}}))
	declarations, _, _ := strings.Cut(string(header), "static_assert")
	fmt.Println(strings.Join(strings.Fields(declarations[strings.Index(declarations, "struct"):]), " "))
	// Output: struct scaleArgs { lockstep::Buffer<float> X; float By; float Plus; };
}
