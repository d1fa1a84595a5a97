package ir

import "github.com/lockstep/lockstep/internal/kernelabi"

// Op is what an instruction does. Eval is the definition of those that are arithmetic.
type Op uint8

// The operations. Their operands have the result's type, unless a comment says otherwise.
const (
	Const Op = iota // the bits Imm
	Copy            // only within a pass
	Phi

	Item    // the item's number
	Lane    // the number of the thread or lane, below Imm, in a function that has been spread
	Length  // of the buffer Mem, in elements
	Address // of the buffer Mem, to tell how two buffers overlap

	// An access is to the Cell of Mem at the byte offset Args[0] + Imm, which is within Mem.
	Load
	Store // of Args[1]
	AtomicAdd
	AtomicAnd
	AtomicOr
	AtomicMinS
	AtomicMinU
	AtomicMaxS
	AtomicMaxU
	AtomicFMin
	AtomicFMax
	Sample  // of the texture Mem at Args[0], Args[1]
	Channel // number Imm of a Sample

	Tally   // adds the float Args[1] to cell Args[0] of the tally whose words are Mem. Checks have seen to both
	Reserve // gives a new slot of Mem, the staged records of a list, or -1 if there is none. It counts the record either way

	Check // the item fails at site Imm unless Args[0] is true
	Index // Args[0]; the item fails at site Imm unless that is below Args[1], both unsigned
	Claim // if Args[0] is true the item claims site Imm. Of the items that claim a site, all but the lowest fail, but none ends here
	Poll  // before a back edge: the item ends if it is no longer wanted; Imm is the work of an iteration
	Spend // counts the work Imm of an inner loop's iteration, for any Poll of the loops around it
	// Take is where the lanes of a kernel that refills them meet. One that is idle, by Args[0], may get its next item's
	// number, or end if there is none. The others get -1. Imm is how many idle turns of a lane a refill is worth.
	Take

	// These are for backend.Together: see together.go.
	Fork    // true, and the condition of a region of Imm members
	Member  // its t, below Imm
	Enter   // starts a region of Imm members that has been spread, for the member Args[0]. See also NextTurn
	Join    // ends a region
	Barrier // waits for the other threads of the block. If Imm is EndsIfFailed, they all end if one has
	Zero    // sets all of Mem. If that is Private, it does so for every member

	Select // Args[1] if the Bool Args[0] is true, else Args[2]
	Not    // of a Bool
	And    // these three take Bools too
	Or
	Xor

	Add
	Sub
	Mul
	MulHighU
	// A Check has seen to the divisor. The most negative number over -1 is itself. If Imm is not 0, both
	// operands are small and not negative, and the arguments have the divisor's reciprocal at that offset.
	DivS
	DivU
	RemS
	RemU
	MinS
	MinU
	MaxS
	MaxU
	Shl // the count is an unsigned I32, and may exceed the width
	ShrS
	ShrU
	Reverse
	OnesCount    // gives an I32
	LeadingZeros // likewise

	// Comparisons give a Bool.
	Equal
	LessS
	LessU
	FEqual
	FLess
	FLessEqual

	// From here to Convert each result is rounded to nearest-even, and a NaN is Type.NaN.
	FAdd
	FSub
	FMul
	FDiv
	FMA
	Sqrt
	FMin
	FMax
	Floor
	Ceil
	Trunc
	RoundEven
	FastSin // to FastLog2, the GPU's special function unit, which has roundings of its own
	FastCos
	FastRcp
	FastRsqrt
	FastSqrt
	FastExp2
	FastLog2
	Convert // between the float types

	FNeg // these two change only the sign bit
	FAbs
	// FixNaN turns any NaN into Type.NaN. Once the pass "nans" has put it where
	// it is needed, a back end may give any NaN for the operations from FAdd to FAbs.
	FixNaN

	SignExtend // I32 to I64
	ZeroExtend
	Low // I64 to I32
	SignedToFloat
	UnsignedToFloat
	FloatToSigned // these two saturate, and give 0 for a NaN
	FloatToUnsigned
	Bitcast

	numOps
)

// OfOrdinary, as the Imm of a Sqrt of an F32, promises that the operand is a zero, or finite and at least 2^-100.
const OfOrdinary = 1

// EndsIfFailed is an Imm of a Barrier.
const EndsIfFailed = 1

var opNames = [numOps]string{
	"const", "copy", "phi", "item", "lane", "length", "address",
	"load", "store", "atomicadd", "atomicand", "atomicor", "atomicmins", "atomicminu", "atomicmaxs", "atomicmaxu", "atomicfmin", "atomicfmax",
	"sample", "channel", "tally", "reserve", "check", "index", "claim", "poll", "spend", "take",
	"fork", "member", "enter", "join", "barrier", "zero",
	"select", "not", "and", "or", "xor",
	"add", "sub", "mul", "mulhighu", "divs", "divu", "rems", "remu", "mins", "minu", "maxs", "maxu",
	"shl", "shrs", "shru", "reverse", "onescount", "leadingzeros",
	"equal", "lesss", "lessu", "fequal", "fless", "flessequal",
	"fadd", "fsub", "fmul", "fdiv", "fma", "sqrt", "fmin", "fmax", "floor", "ceil", "trunc", "roundeven",
	"fastsin", "fastcos", "fastrcp", "fastrsqrt", "fastsqrt", "fastexp2", "fastlog2", "convert",
	"fneg", "fabs", "fixnan",
	"signextend", "zeroextend", "low", "signedtofloat", "unsignedtofloat", "floattosigned", "floattounsigned", "bitcast",
}

func (op Op) String() string { return opNames[op] }

// IsArithmetic reports whether the result depends on the operands alone.
func (op Op) IsArithmetic() bool { return op >= Select }

// IsAccess reports whether op reads or writes a Cell.
func (op Op) IsAccess() bool { return op >= Load && op <= AtomicFMax }

// IsAtomic reports whether op is an atomic update.
func (op Op) IsAtomic() bool { return op >= AtomicAdd && op <= AtomicFMax }

var atomics = map[Op]struct {
	combiner Op
	update   kernelabi.Update
}{
	AtomicAdd: {Add, kernelabi.Add}, AtomicAnd: {And, kernelabi.And}, AtomicOr: {Or, kernelabi.Or},
	AtomicMinS: {MinS, kernelabi.MinS}, AtomicMinU: {MinU, kernelabi.MinU}, AtomicFMin: {FMin, kernelabi.FMin},
	AtomicMaxS: {MaxS, kernelabi.MaxS}, AtomicMaxU: {MaxU, kernelabi.MaxU}, AtomicFMax: {FMax, kernelabi.FMax},
}

// Combiner is the arithmetic that an atomic update does.
func (op Op) Combiner() Op { return atomics[op].combiner }

// RequestFor is how code for a CPU asks its runtime for an atomic update or a Tally.
func (f *Func) RequestFor(v *Value, isUrgent bool) kernelabi.Request {
	update := kernelabi.AddTerm
	if v.Op.IsAtomic() {
		update = atomics[v.Op].update
	}
	return kernelabi.NewRequest(update, f.Handle(v.Mem), v.Args[1].Type.Cell().Size(), isUrgent)
}

// IsComparison reports whether op compares two numbers.
func (op Op) IsComparison() bool { return op >= Equal && op <= FLessEqual }

// IsShift reports whether the second operand is a count of bits.
func (op Op) IsShift() bool { return op >= Shl && op <= ShrU }

// IsDivision reports whether op is an integer quotient or remainder.
func (op Op) IsDivision() bool { return op >= DivS && op <= RemU }

// RoundsToInteger reports whether op takes a float to a whole one.
func (op Op) RoundsToInteger() bool { return op >= Floor && op <= RoundEven }

// IsSpecial reports whether op is a function of the special function unit.
func (op Op) IsSpecial() bool { return op >= FastSin && op <= FastLog2 }

// HasEffect reports whether op must be done even if its result is unused.
func (op Op) HasEffect() bool { return op == Store || op.IsAtomic() || op >= Tally && op <= Zero }

// hasCount reports whether Imm is a plain number, which ends the instruction's text.
func (op Op) hasCount() bool {
	return op == Lane || op == Channel || op >= Poll && op <= Enter || op == Barrier
}

// HasSite reports whether Imm is the number of a site.
func (op Op) HasSite() bool { return op >= Check && op <= Claim }

// Commutes reports whether the two operands may change places.
func (op Op) Commutes() bool {
	switch op {
	case And, Or, Xor, Add, Mul, MulHighU, MinS, MinU, MaxS, MaxU, Equal, FEqual, FAdd, FMul, FMin, FMax:
		return true
	}
	return false
}

// arity is the number of operands, for any operation but Phi.
func (op Op) arity() int {
	switch {
	case op <= Address || op == Reserve || op == Poll || op == Spend || op >= Fork && op <= Zero && op != Enter:
		return 0
	case op == Select || op == FMA:
		return 3
	case op == Load || op == Channel || op == Check || op == Claim || op == Take || op == Enter || op == Not:
		return 1
	case op >= Reverse && op <= LeadingZeros || op == Sqrt || op >= Floor:
		return 1
	}
	return 2
}

// ResultType is the type of an arithmetic operation other than a conversion.
func (op Op) ResultType(args []*Value) Type {
	switch {
	case op.IsComparison():
		return Bool
	case op == OnesCount || op == LeadingZeros || op == Low:
		return I32
	case op == SignExtend || op == ZeroExtend:
		return I64
	case op == Select:
		return args[1].Type
	}
	return args[0].Type
}
