//go:build !amd64 || purego

package cumath

func log1p(f float32) float32 { return portableLog1p(f) }
