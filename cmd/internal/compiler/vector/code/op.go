package code

// Class is a kind of register.
type Class uint8

// The classes. A machine with no mask registers keeps a mask as a vector, with all ones in a chosen lane.
const (
	Vector Class = iota
	Mask
	NoResult
)

// Op is what an instruction does. A Machine has the text for it.
type Op struct {
	Name     string
	Result   Class
	Commutes bool // in its first two operands
	kind     kind
}

type kind uint8

const (
	pure   kind = iota // it may be shared, moved or dropped
	pinned             // it may only be dropped
	effect
)

// opsByName has every operation, for Parse.
var opsByName = map[string]*Op{}

func newOp(op Op) *Op {
	if opsByName[op.Name] != nil {
		panic("code: two operations are called " + op.Name)
	}
	opsByName[op.Name] = &op
	return &op
}

func vector(name string) *Op    { return newOp(Op{Name: name}) }
func commuting(name string) *Op { return newOp(Op{Name: name, Commutes: true}) }
func mask(name string) *Op      { return newOp(Op{Name: name, Result: Mask}) }
func symmetric(name string) *Op { return newOp(Op{Name: name, Result: Mask, Commutes: true}) }
func read(name string) *Op      { return newOp(Op{Name: name, kind: pinned}) }
func action(name string) *Op    { return newOp(Op{Name: name, Result: NoResult, kind: effect}) }

// A lane is 32 bits. In the comments x, y and z are operands, m is a mask, and a to d
// are immediates. An operation that is marked as optional is one that a machine may lack.

// The operations on integers and bits.
var (
	Const  = vector("const") // the 64 bits a, over and over
	Add    = commuting("add")
	Sub    = vector("sub")
	Mul    = commuting("mul")
	And    = commuting("and")
	AndNot = vector("andnot") // x &^ y
	Or     = commuting("or")
	Xor    = commuting("xor")
	Xor3   = commuting("xor3") // optional
	MinS   = commuting("mins")
	MinU   = commuting("minu")
	MaxS   = commuting("maxs")
	MaxU   = commuting("maxu")

	// A count is unsigned, and may exceed the width. The forms with By shift by a, from 1 to 31.
	Shl, ShrS, ShrU       = vector("shl"), vector("shrs"), vector("shru")
	ShlBy, ShrSBy, ShrUBy = vector("shlby"), vector("shrsby"), vector("shruby")

	// A machine gives unsigned products of 64 bits either for each half of the lanes,
	MulLow, MulHigh = commuting("mullow"), commuting("mulhigh")
	// or for the even ones. It then can swap the lanes of each pair, and interleave two vectors' low or high
	// words. If it has Permute, the last two take that operation's lanes as z.
	MulEven, SwapPairs    = commuting("muleven"), vector("swappairs")
	MergeLows, MergeHighs = vector("mergelows"), vector("mergehighs")
)

// The operations on masks.
var (
	AllLanes, NoLanes = mask("alllanes"), mask("nolanes")
	MaskAnd           = symmetric("maskand")
	MaskAndNot        = mask("maskandnot")
	MaskOr            = symmetric("maskor")
	MaskXor           = symmetric("maskxor")
	Equal             = symmetric("equal")
	LessS             = mask("lesss")
	LessU             = mask("lessu") // optional

	Select    = vector("select")    // m, x, y
	Keep      = vector("keep")      // m, x: x or zero
	Increment = vector("increment") // m, x, all ones: x + 1 or x
	Decrement = vector("decrement")

	// Half of a mask, for lanes of 64 bits, and a mask from two such halves.
	MaskLow, MaskHigh, MaskJoin = mask("masklow"), mask("maskhigh"), mask("maskjoin")
)

// FloatOps are the operations on floats of one width. Those of 64 bits fill two lanes each.
type FloatOps struct {
	Add, Sub, Mul, Div, Sqrt      *Op
	FMA, FNMA                     *Op // z + x·y and z − x·y
	Floor, Ceil, Trunc, RoundEven *Op
	Equal, Less, LessEqual        *Op
	Select                        *Op
	// A machine has either Go's min and max, or those that give y unless x is less or greater.
	Min, Max, Lesser, Greater *Op
}

func floatOps(bits string) *FloatOps {
	return &FloatOps{
		Add: commuting("fadd" + bits), Sub: vector("fsub" + bits), Mul: commuting("fmul" + bits), Div: vector("fdiv" + bits),
		Sqrt: vector("sqrt" + bits), FMA: commuting("fma" + bits), FNMA: commuting("fnma" + bits),
		Floor: vector("floor" + bits), Ceil: vector("ceil" + bits), Trunc: vector("trunc" + bits), RoundEven: vector("roundeven" + bits),
		Equal: symmetric("fequal" + bits), Less: mask("fless" + bits), LessEqual: mask("flessequal" + bits), Select: vector("select" + bits),
		Min: commuting("fmin" + bits), Max: commuting("fmax" + bits), Lesser: vector("lesser" + bits), Greater: vector("greater" + bits),
	}
}

// The operations on floats.
var (
	Float32, Float64 = floatOps("32"), floatOps("64")

	SignedToFloat       = vector("signedtofloat")
	UnsignedToFloat     = vector("unsignedtofloat") // optional
	FloatToSigned       = vector("floattosigned")   // of a number in range
	FloatToUnsigned     = vector("floattounsigned") // optional; of a number that is not negative, and saturates
	WidenLow, WidenHigh = vector("widenlow"), vector("widenhigh")
	Narrow              = vector("narrow") // of two halves
	// These two are optional, and for 32 bits.
	AddTowardZero, MulTowardZero = commuting("addtowardzero"), commuting("multowardzero")
)

// The shuffles of two vectors. A quad is 128 bits.
var (
	FirstLane = vector("firstlane") // of one vector, in every lane
	// Permute is optional, and takes lane z of x and y together. Without it, a machine has Evens and Odds.
	Permute     = vector("permute")
	Evens, Odds = vector("evens"), vector("odds")
	// These interleave the lanes, or the pairs, from one half of each quad.
	ZipLow, ZipHigh           = vector("ziplow"), vector("ziphigh")
	ZipPairsLow, ZipPairsHigh = vector("zippairslow"), vector("zippairshigh")
	// These take from each quad of x and then of y. Only a machine with MulEven has them.
	EvensInQuads, OddsInQuads = vector("evensinquads"), vector("oddsinquads")
	// A machine of one quad lacks these.
	EvenQuads, OddQuads = vector("evenquads"), vector("oddquads")
)

// The accesses to the frame, at offset a.
var (
	FrameWord, FramePair, FrameVector = vector("frameword"), vector("framepair"), vector("framevector") // of what never changes
	ReadFrameWord, ReadFrame          = read("readframeword"), read("readframe")
	WriteFrame                        = action("writeframe")
	// These do the same for a value of either class.
	ReadFrameOf  = [2]*Op{ReadFrame, newOp(Op{Name: "maskreadframe", Result: Mask, kind: pinned})}
	WriteFrameOf = [2]*Op{WriteFrame, action("maskwriteframe")}
	// Lookup reads the word at b + c·x from the address at a, in every lane. Its d is the logarithm of c.
	Lookup = vector("lookup")
	// LookupQuads is to GatherQuads what Lookup is to Gather, for the address at a, plus b. It is optional.
	LookupQuads = vector("lookupquads")
)

// The accesses through the pointer, a register of its own, at offset a from it.
var (
	PointAt      = action("pointat")      // the address that the frame has at a
	PointInFrame = action("pointinframe") // offset a
	AddBytes     = action("addbytes")     // a of them
	AddItems     = action("additems")     // a times the item of lane 0, and b
	AddWord      = action("addword")      // lane 0 of x, unsigned
	AddSigned    = action("addsigned")    // the same, signed
	AddPair      = action("addpair")      // the first 64 bits of x
	AddElements  = action("addelements")  // a times those
	// NotePointer writes it to offset a of the frame, and StepNoted adds b to what is there.
	NotePointer, StepNoted = action("notepointer"), action("stepnoted")
	// KeepPointer copies it to one of two other registers, and RecallPointer copies it back.
	KeepPointer, RecallPointer = [2]*Op{action("keep0"), action("keep1")}, [2]*Op{action("recall0"), action("recall1")}

	LoadWord, LoadPair = read("loadword"), read("loadpair") // into every lane
	Load, Store        = read("load"), action("store")
	LoadQuads          = read("loadquads") // from a, b, c and d, as far as a vector has quads
	StoreQuads         = action("storequads")
	StoreQuad          = action("storequad") // number b
	Prefetch           = action("prefetch")
	// MarkAhead notes the pointer in another register, from which PrefetchAhead counts. A machine that has Prefetch has them too.
	MarkAhead, PrefetchAhead = action("markahead"), action("prefetchahead")
	// These are for a cell of 1 or 2 bytes in each lane, whose other bits are zero.
	LoadNarrow  = map[int64]*Op{1: read("load8"), 2: read("load16")}
	StoreNarrow = bySize("store", 1, 2)
	// LoadCell puts one such cell in the low bits of every lane, whose other bits may be anything.
	LoadCell = map[int64]*Op{1: read("loadcell8"), 2: read("loadcell16")}
	// StoreNarrowMasked is optional, takes m first, and ignores the other bits.
	StoreNarrowMasked = bySize("storemasked", 1, 2)

	// These are optional, and take m first. The last two then take offsets in bytes, below 2^31.
	LoadMasked, LoadPairsMasked   = read("loadmasked"), read("loadpairsmasked")
	StoreMasked, StorePairsMasked = action("storemasked"), action("storepairsmasked")
	Gather, Scatter               = read("gather"), action("scatter")
	// A machine with Gather has these too: for half the lanes, at the offsets in the lower half of a vector.
	GatherPairs, UpperHalf = read("gatherpairs"), vector("upperhalf")
	// GatherQuads comes with those, and takes no mask. It writes the offsets x to the frame at c, and
	// fills the result's first quad from the offset at d. Each further quad takes the offset four lanes on.
	GatherQuads = read("gatherquads")

	// Bounce moves the pointer to offset a of the frame. CopyIn and CopyOut then copy
	// b bytes for each lane of m, a bytes apart, from and to where it pointed before.
	Bounce, CopyIn, CopyOut = action("bounce"), action("copyin"), action("copyout")
)

func bySize(name string, sizes ...int64) map[int64]*Op {
	ops := map[int64]*Op{}
	for _, size := range sizes {
		ops[size] = action(name + map[int64]string{1: "8", 2: "16", 4: "32", 8: "64"}[size])
	}
	return ops
}

// These go through the lanes of m one by one, for cells of a size in bytes. The frame has an offset
// of 64 bits for each lane at a, and their data at b, in a word each unless the cells are wider.
var (
	EachLoad, EachStore = bySize("eachload", 1, 2, 4, 8), bySize("eachstore", 1, 2, 4, 8)
	EachAdd             = bySize("eachadd", 4, 8)
	EachDivide          = action("eachdivide") // the data by the offsets, unsigned
	// EachTake instead gives each lane's word at b the word at a, which it then raises by one.
	EachTake = action("eachtake")
)

// The instructions of the log, which kernelabi describes.
var (
	PointInLog = action("pointinlog") // at the next entry of the log that starts at offset a
	// EndEntry writes the request a and the lanes of m at the pointer. It takes b from what is left of the log, and spends the budget if that is all.
	EndEntry = action("endentry")
)

// The instructions that have a Region, and those that steer the whole vector.
var (
	IfAny, IfNone = read("ifany"), read("ifnone") // of m
	IfRarely      = read("ifrarely")              // IfAny, with its region out of the way
	IfSpent       = read("ifspent")               // takes a from the budget, and is rare too
	Loop          = read("loop")                  // its region is run once, and again after a Continue
	Continue      = action("continue")
	Phi           = read("phi")
	Call          = action("call") // routine number a, which leaves all vectors and masks as they were

	NextItems = action("nextitems") // a of them
	Fail      = action("fail")      // notes the lanes of m, counted from b, and the site a
	SetBudget = action("setbudget") // to a
	Yield     = action("yield")     // returns to Go, and comes back with a new budget
)

// Usually marks a condition that nearly always holds, so that nothing is gained by moving work under it.
var Usually = Immediates{1}

// EachVector marks a condition that each of two interleaved vectors must test for itself.
var EachVector = Immediates{2}

// Cold marks an IfRarely whose region may become a routine, though that makes it slower.
var Cold = Immediates{3}

// The instructions that only the register allocator writes. It passes a slot as a, and a label as to.
var (
	Move, Spill, Reload = [2]*Op{vector("move"), mask("maskmove")}, [2]*Op{action("spill"), action("maskspill")}, [2]*Op{vector("reload"), mask("maskreload")}

	Jump, JumpIfAny, JumpIfNone = action("jump"), action("jumpifany"), action("jumpifnone")
	JumpIfSpent                 = action("jumpifspent")
	// Enter starts with a budget of a, and jumps if the call resumes. Leave ends it for good.
	Enter, Leave = action("enter"), action("leave")
	MoveFrame    = action("moveframe") // adds a to the frame's register
	// Suspend notes the place a, and jumps. Return follows that, and JumpIfPlace tests the note.
	Suspend, Return, JumpIfPlace = action("suspend"), action("return"), action("jumpifplace")
)
