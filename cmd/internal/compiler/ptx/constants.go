package ptx

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
)

// An instruction has room for the upper word of a float64. The driver builds any other in two more instructions, each time
// it is used, and those would be a fifth of a polynomial. From constant memory it takes one.

const (
	constantsSymbol = "constants"
	maxConstants    = 4096 // half of what a module may have
)

// constants are the float64s of a module that are in constant memory.
type constants struct {
	data     []byte
	offsetOf map[uint64]int
}

// operandOf is operand, for one of an arithmetic instruction.
func (k *kernel) operandOf(v, arg *ir.Value) string {
	isPolynomial := v.Op == ir.FMA || v.Op == ir.FMul || v.Op == ir.FAdd || v.Op == ir.FSub
	if !isPolynomial || arg.Op != ir.Const || arg.Type != ir.F64 || uint32(arg.Imm) == 0 {
		return k.operand(arg)
	}
	offset, hasRoom := k.constants.place(arg.Imm)
	if !hasRoom {
		return k.operand(arg)
	}
	return k.compute(ir.F64, "ld.const.f64", at(constantsSymbol, int64(offset)))
}

func (c *constants) place(bits uint64) (offset int, hasRoom bool) {
	if offset, isKnown := c.offsetOf[bits]; isKnown || len(c.offsetOf) == maxConstants {
		return offset, isKnown
	}
	if c.offsetOf == nil {
		c.offsetOf = map[uint64]int{}
	}
	c.offsetOf[bits] = len(c.data)
	c.data = binary.LittleEndian.AppendUint64(c.data, bits)
	return c.offsetOf[bits], true
}

func (c *constants) write(text *strings.Builder) {
	if len(c.data) > 0 {
		fmt.Fprint(text, "\n// float64 constants\n")
		writeBytes(text, "const", constantsSymbol, c.data)
	}
}
