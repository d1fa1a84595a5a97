package code

// Machine is an instruction set.
type Machine struct {
	Name  string // as in the constants of package backend
	Arch  string // as in GOARCH
	Lanes int
	// MaxInterleavedCost is the cost, roughly in instructions, of the largest kernel that gains by taking two vectors at
	// once: a larger one spills too much. If it is not 0, the forms heed the b of AddItems and of Fail.
	MaxInterleavedCost int
	// OffsetsAreFree means that an access at any offset of 32 bits from the pointer is one instruction.
	OffsetsAreFree bool
	// Registers are those of each class that hold values, and Spare is one more for moves and for Forms.
	Registers [2][]string
	Spare     [2]string
	Frame     string // the register that points at it

	// Forms are the ways to write each operation, as lines of Go assembly with semicolons between them.
	//
	//	{0} to {2}  an operand in a register
	//	{0m}        the same, or in memory
	//	{0r}        the same, which the result replaces
	//	{r}         the result; in a form of several lines it shares no operand's register
	//	{0n}, {rn}  just the register's number; likewise {0rn}
	//	{a} to {d}  an immediate
	//	{L}         a label of this instruction's own
	//	{to}        the label to jump to, or the symbol to call
	//
	// The lines after Shareable use no vector and no mask. In a rare region they are a subroutine, which is written once.
	Forms map[*Op][]string
	// Macros, if set, defines those that the forms use for instructions that Go's assembler does not know.
	Macros string
}

// Shareable stands between two lines of a form. See Machine.Forms.
const Shareable = "; {shareable}; "

// Has reports whether the machine has an operation.
func (m *Machine) Has(op *Op) bool { return m.Forms[op] != nil }

// Bytes is the size of a vector.
func (m *Machine) Bytes() int64 { return 4 * int64(m.Lanes) }

// ClassOf is the class of the register that holds v.
func (m *Machine) ClassOf(v *Value) Class {
	if v.Class == Mask && m.Registers[Mask] == nil {
		return Vector
	}
	return v.Class
}
