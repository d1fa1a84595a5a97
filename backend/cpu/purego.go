//go:build purego

package cpu

const hasAssembly = false
