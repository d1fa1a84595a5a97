package ptxrun

import (
	"strings"
	"testing"
)

func TestInstructionsWhereTheManualAndGoDiffer(t *testing.T) {
	const nan32, one32, minusOne = 0x7FC00000, 0x3F800000, 1<<64 - 1
	for _, c := range []struct {
		verb, typ  string
		x, y, want uint64
	}{
		{"min", "f32", nan32, one32, one32},
		{"cvt.rzi.s32", "f32", nan32, 0, 0},
		{"cvt.rzi.s64", "f32", nan32, 0, 1 << 63},
		{"cvt.rzi.u32", "f32", one32 | 1<<31, 0, 0},
		{"shr", "s32", 1 << 31, 40, minusOne},
		{"div", "s32", 1 << 31, minusOne, junk},
		{"neg", "f32", nan32, 0, 0xFFC0DEAD},
	} {
		if got := functionOf(c.verb, scalarOf(c.typ))(c.x, c.y, 0); got != c.want {
			t.Errorf("%s.%s of %#x and %#x is %#x, want %#x", c.verb, c.typ, c.x, c.y, got, c.want)
		}
	}
}

func TestWhatMayNotBeWrittenIsRefused(t *testing.T) {
	for _, line := range []string{"mul.f32 %f0, %f0, %f0;", "add.rn.ftz.f32 %f0, %f0, %f0;", "div.approx.f32 %f0, %f0, %f0;", "cvt.f32.f64 %f0, %fd0;", "trap;", "bra $nowhere;"} {
		if _, err := Parse(".entry k()\n{\n"+line+"\n}", "k"); err == nil {
			t.Errorf("%s was read", line)
		}
	}
}

func TestAnAccessOutsideItsMemoryIsFound(t *testing.T) {
	for _, line := range []string{"st.global.u32 [64], 1;", "ld.param.u64 %rd0, [k_param_1+4];", "ld.param.u64 %rd0, [k_param_1+16];"} {
		kernel, err := Parse(".entry k()\n{\n"+line+"\nret;\n}", "k")
		if err == nil {
			err = kernel.NewRun(nil, make([]byte, 16), 256, false).Launch(0, 1, 1)
		}
		if err == nil || !strings.Contains(err.Error(), "not its own or not aligned") {
			t.Errorf("%s: %v", line, err)
		}
	}
}
