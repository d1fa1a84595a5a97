package backend

// Range is the items Lo to Hi-1 that one call of a twin must do.
type Range struct {
	Lo, Hi int
	// Path is the widest code that the twin may use. A twin without assembly ignores it.
	Path Path
	// Worker is a hint, from 0, of which goroutine has the range. No result may depend on it.
	Worker int
}

// Path is a CPU code path. All paths give the same bits.
type Path string

// The CPU code paths.
const (
	Portable Path = "portable"
	AVX2     Path = "avx2"
	AVX512   Path = "avx512"
	NEON     Path = "neon"
)

// Source is no code path, but may be asked for as one. It calls a generated
// kernel's own function, one item at a time, for a debugger, and promises no bits.
const Source Path = "source"

// Lanes is the number of 32-bit values in a vector of this path, and 0 for Portable.
func (p Path) Lanes() int {
	switch p {
	case NEON:
		return 4
	case AVX2:
		return 8
	case AVX512:
		return 16
	}
	return 0
}
