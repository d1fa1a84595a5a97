package kernelabi

// Update is a way in which items change memory that they share. On a CPU the runtime does these, so that
// each worker can keep copies of its own. Portable code calls it for each, and vector code writes them to a log.
type Update uint8

// The updates. Those before AddTerm are atomic operations on a buffer.
const (
	Add Update = iota
	And
	Or
	MinS
	MinU
	MaxS
	MaxU
	FMin
	FMax
	AddTerm  // to a tally
	AddSum   // of many terms, to one cell of a tally with no quantum. It is a float64, whatever the width of the terms
	MakeRoom // among the staged records of a list
)

// Request is an update of one handle. It is the same each time that an instruction is run.
type Request uint32

const (
	isWide      Request = 1 << 8
	isUrgent    Request = 1 << 9
	handleShift         = 10
)

// NewRequest is for operands of 4 or 8 bytes. An urgent update must be done before the item goes on, since that may read the result.
func NewRequest(update Update, handle int, operandBytes int64, urgent bool) Request {
	r := Request(update) | Request(handle)<<handleShift
	if operandBytes == 8 {
		r |= isWide
	}
	if urgent {
		r |= isUrgent
	}
	return r
}

// Update is what is asked for.
func (r Request) Update() Update { return Update(r) }

// Handle is the number of the buffer.
func (r Request) Handle() int { return int(r >> handleShift) }

// IsWide reports whether the operands have 8 bytes rather than 4.
func (r Request) IsWide() bool { return r&isWide != 0 }

// IsUrgent reports what NewRequest was told.
func (r Request) IsUrgent() bool { return r&isUrgent != 0 }

// MaxLanes is the lanes of the widest vector.
const MaxLanes = LineBytes / 4

// Entry is a request in the log, for some lanes of a vector.
type Entry struct {
	Request Request
	Lanes   uint32 // a bit for each
	_       [LineBytes - 8]byte
	Places  [MaxLanes]uint64 // offsets in a buffer, or cells of a tally
	// Operands lie side by side, so those of 4 bytes fill only half of this.
	Operands [MaxLanes]uint64
}

// The log lies just before the frame. The code fills it from its end, by Frame.LogLeft, and returns to Go when that is no longer
// above 0. Two vectors may log before it looks, so the entry at 0 is a spare.
const (
	EntryBytes = 5 * LineBytes
	LogEntries = 48
	LogBytes   = LogEntries * EntryBytes
)
