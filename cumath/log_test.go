package cumath

import "testing"

func TestLog1pGivesWhatTrueFMAsWouldForEveryArgument(t *testing.T) {
	const twoThirds = 0x3F2AAAAB
	for bits := uint32(twoThirds); bits < twoThirds+1<<23; bits++ {
		f, p := fromBits(bits)-1, fromBits(0xBE055027)
		for _, c := range [...]uint32{0x3E1039F6, 0xBDF8CDCC, 0x3E0F2955, 0xBE2AD8B9, 0x3E4CED0B, 0xBE7FFF22, 0x3EAAAA78, 0xBF000000} {
			p = FMA(p, f, fromBits(c))
		}
		if want := FMA(f*p, f, f); log1p(f) != want || portableLog1p(f) != want {
			t.Fatalf("%x: got %x and %x, want %x", f, log1p(f), portableLog1p(f), want)
		}
	}
}
