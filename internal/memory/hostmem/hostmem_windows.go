package hostmem

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// Total is the machine's memory.
func Total() int {
	var kib uint64
	installed := windows.NewLazySystemDLL("kernel32.dll").NewProc("GetPhysicallyInstalledSystemMemory")
	if ok, _, _ := installed.Call(uintptr(unsafe.Pointer(&kib))); ok == 0 {
		return 1 << 40
	}
	return int(kib << 10)
}
