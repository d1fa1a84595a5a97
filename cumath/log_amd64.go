//go:build !purego

package cumath

import "golang.org/x/sys/cpu"

// Go reaches the processor's float32 FMA only with GOAMD64=v3, and a chain of others takes four times as long.
func log1p(f float32) float32 {
	if cpu.X86.HasFMA && cpu.X86.HasAVX {
		return fusedLog1p(f)
	}
	return portableLog1p(f)
}

func fusedLog1p(f float32) float32
