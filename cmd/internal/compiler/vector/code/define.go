package code

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/lockstep/lockstep/internal/kernelabi"
)

// header spells out the fields of a kernelabi.Frame that forms name.
var header = strings.NewReplacer(
	"Frame.Resume", fmt.Sprint(unsafe.Offsetof(kernelabi.Frame{}.Resume)),
	"Frame.Item", fmt.Sprint(unsafe.Offsetof(kernelabi.Frame{}.Item)),
	"Frame.Failed", fmt.Sprint(unsafe.Offsetof(kernelabi.Frame{}.Failed)),
	"Frame.LogLeft", fmt.Sprint(unsafe.Offsetof(kernelabi.Frame{}.LogLeft)),
	"Frame.Site", fmt.Sprint(unsafe.Offsetof(kernelabi.Frame{}.Site)),
)

// Define adds operations to the machine. Several forms of one have " | " between them.
func (m *Machine) Define(forms map[*Op]string) {
	if m.Forms == nil {
		m.Forms = map[*Op][]string{}
	}
	for op, text := range forms {
		m.Forms[op] = strings.Split(header.Replace(text), " | ")
	}
}

// Numbered names the registers from first to last.
func Numbered(prefix string, first, last int) (names []string) {
	for n := first; n <= last; n++ {
		names = append(names, fmt.Sprint(prefix, n))
	}
	return names
}
