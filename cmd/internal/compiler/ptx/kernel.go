package ptx

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/compiler/divergence"
	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/cmd/internal/compiler/passes"
	"github.com/lockstep/lockstep/internal/kernelabi"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

// kernel writes one entry. Its first parameter is the items of the launch, lo
// and hi. Its second is the argument block, and then the hidden addresses.
//
// The register %item always holds the item that an access to a buffer is for,
// and a comment says where each buffer is. The runner in package kerneltest
// reads both, to name the items that race.
type kernel struct {
	*Module
	f              *ir.Func
	entry          string
	threads        int // of a block
	itemsPerThread int
	turns          string // the items of a thread in this launch, as an operand
	turnStride     int    // from one item of a thread to its next
	streams        bool
	records        map[*ir.Value][]*ir.Value // see findRecords
	tileBytes      int64
	wide           map[*ir.Value]*wideAccess
	refills        bool
	walksRows      bool
	loopOf         map[*ir.Block]*ir.Loop
	rangeOf        func(*ir.Value) passes.Range

	// coarse, unless it is nil, writes the code that comes first, and is itself marked: see coarse.go.
	coarse   *kernel
	isCoarse bool
	// warpNumber, in a version that goes by warps, is the register of the warp's number in its block.
	warpNumber string
	byWarps    bool

	*listing
	loop     *ir.Loop            // the innermost around the block in hand
	failures map[*ir.Loop]string // the label of each loop's shared code

	// privateBytes is the shared memory of the item's variables and of the private copies.
	privateBytes    int64
	sharedVariables []*ir.Memory
	offsetOf        map[*ir.Memory]int64 // each of those

	bases     map[*ir.Memory]string
	deferred  deferral
	isWritten map[*ir.Value]bool // by writeInvariants
	earlyAddresses
	polling
	refilling
	private
	*names
}

// listing is the text of an entry's body.
type listing struct {
	hot, cold strings.Builder // the cold code is for failures and wide divisions
	out       *strings.Builder
	pos       ir.Pos
	registers [ir.Texel]int // how many of each type
	labels    int
}

// names are the registers of one item's values.
type names struct {
	of        map[*ir.Value]string
	texels    map[*ir.Value][]string
	addresses map[address]string // within the block in hand
}

func newNames() *names {
	return &names{map[*ir.Value]string{}, map[*ir.Value][]string{}, map[address]string{}}
}

// A thread takes several items if it gains by what they share: a memo, or the work on the arguments alone.
const memoItems, recordItems = 12, 2

// Beside so many instructions, that work is nothing.
const hugeKernel = 8000

func newKernel(m *Module, f *ir.Func, entry string) *kernel {
	k := &kernel{Module: m, f: f, entry: entry, itemsPerThread: 1, turnStride: kernelabi.BlockThreads, bases: map[*ir.Memory]string{}, names: newNames()}
	k.listing = &listing{}
	k.out, k.failures, k.isWritten = &k.hot, map[*ir.Loop]string{}, map[*ir.Value]bool{}
	k.threads, _ = kernelabi.Block(1, f.Lanes, 0)
	k.walksRows = walksRows(f) // first, as are all analyses that number the values anew
	var items *divergence.Analysis
	if f.Has(ir.Poll) || len(f.Flow().Loops()) > 0 && f.HandlesWith(isUpdate) != nil {
		items = passes.Divergence(f)
	}
	k.polling = findPolling(f, items)
	k.rangeOf = passes.Ranges(f)
	k.findRecords()
	k.findWideAccesses()
	k.loopOf = f.Flow().Innermost()
	k.earlyAddresses = findEarlyAddresses(f, k.loopOf)
	k.placeSharedVariables()
	k.planPrivateCopies(items)
	switch k.refills = f.Has(ir.Take); {
	case f.Cooperates:
	case len(f.Used(ir.Memo)) > 0:
		k.itemsPerThread, k.turnStride = memoItems, warpThreads
	case len(k.records) > 0 && ir.Size(f.Blocks) < hugeKernel:
		k.itemsPerThread = recordItems
	case k.isStreaming():
		k.itemsPerThread, k.streams = streamingItems(f), true
	}
	return k
}

// mayTakeFewer is for a kernel with a memo, whose many items to a thread would leave most of a GPU idle in a small run.
func (k *kernel) mayTakeFewer() bool {
	return k.itemsPerThread == memoItems && !k.hasPrivateCopies()
}

// fitsAnyBlock is for a kernel with long items, whose threads have nothing to do with one another. For short ones more blocks would take longer to start.
func (k *kernel) fitsAnyBlock() bool {
	const longWork = 2000
	isAlone := k.itemsPerThread == 1 && !k.f.Cooperates && !k.refills && !k.hasPrivateCopies() && !k.f.Has(ir.Reserve)
	return isAlone && (k.f.Work == 0 || k.f.Work >= longWork)
}

// countTurns gives the fewest items for each thread with which the launch's blocks do them all.
func (k *kernel) countTurns() string {
	if !k.mayTakeFewer() {
		return fmt.Sprint(k.itemsPerThread)
	}
	threads := k.word32("mul.lo.s32", k.word32("mov.u32", "%nctaid.x"), fmt.Sprint(k.threads))
	return k.word32("add.s32", k.word32("div.u32", k.word32("sub.s32", k.itemCount(), "1"), threads), "1")
}

func (k *kernel) items() string { return k.entry + "_param_0" }
func (k *kernel) args() string  { return k.entry + "_param_1" }
func (k *kernel) hiddenAt() int { return kernelabi.HiddenAt(int(k.f.Args.Size)) }

// The prefix and the declared type of each type's registers.
var registerKinds = [ir.Texel]struct{ prefix, declared string }{
	ir.Bool: {"%p", "pred"}, ir.I32: {"%r", "b32"}, ir.I64: {"%rd", "b64"}, ir.F32: {"%f", "f32"}, ir.F64: {"%fd", "f64"},
}

func (k *kernel) write(text *strings.Builder) {
	k.writeBody()
	fmt.Fprintf(text, "\n%s%d", layout.ItemsNote(printable(k.f.Name)+k.versionNote()), k.itemsPerThread)
	fmt.Fprintf(text, "\n.visible .entry %s(\n\t.param .align 8 .b8 %s[16],\n", k.entry, k.items())
	fmt.Fprintf(text, "\t.param .align 8 .b8 %s[%d]\n)\n.maxntid %d, 1, 1\n", k.args(), k.hiddenAt()+kernelabi.HiddenBytes, k.threads)
	text.WriteString(k.occupancyDirective() + "{\n")
	for _, buffer := range k.used(ir.Buffer) {
		fmt.Fprintf(text, "\t// buffer %s at %d has elements of %d bytes\n", printable(buffer.Name), buffer.At, buffer.Size)
	}
	sharedBytes := k.privateBytes
	if k.byWarps {
		sharedBytes *= int64(k.threads / warpThreads)
	} else {
		k.noteSharedVariables(text)
	}
	for _, local := range k.f.Used(ir.Local) {
		fmt.Fprintf(text, "\t.local .align 8 .b8 %s[%d]; // %s\n", localSymbol(local), local.WordBytes(), printable(local.Name))
	}
	if k.tileBytes > 0 {
		fmt.Fprintf(text, "\t.shared .align 128 .b8 tiles[%d];\n", k.tileBytes)
	}
	if k.privateBytes > 0 {
		fmt.Fprintf(text, "\t.shared .align 16 .b8 private[%d];\n", sharedBytes)
	}
	text.WriteString("\t.reg .b64 %item;\n\t.reg .b32 %turn, %site, %budget, %unread;\n")
	if k.byWarps {
		text.WriteString("\t.reg .b32 %member;\n")
	}
	for t, kind := range registerKinds {
		if k.registers[t] > 0 {
			fmt.Fprintf(text, "\t.reg .%s %s<%d>;\n", kind.declared, kind.prefix, k.registers[t])
		}
	}
	text.WriteString("\n" + k.hot.String() + k.cold.String() + "}\n")
}

func (k *kernel) versionNote() string {
	switch {
	case k.coarse != nil || k.byWarps:
		return ", in its coarse version"
	case k.f.IsFast:
		return ", in its fast version"
	}
	return ""
}

func localSymbol(local *ir.Memory) string { return fmt.Sprintf("local%d", local.ID) }

func (k *kernel) writeBody() {
	lo := k.compute(ir.I64, "ld.param.u64", "["+k.items()+"]")
	hi := k.compute(ir.I64, "ld.param.u64", "["+k.items()+"+8]")
	k.turns = k.countTurns()
	startTile := func() {
		k.emit("mov.u32", "%turn", "0")
		k.emit("add.s64", "%item", lo, k.compute(ir.I64, "cvt.u64.u32", k.firstPlace()))
	}
	if k.hasPrivateCopies() {
		k.findBases()
		k.startRounds()
		defer k.endRounds()
		startTile()
	} else {
		startTile()
		k.findBases()
		k.passGate()
	}
	if k.streams {
		k.writeWholeBlock(lo, hi)
	}
	if k.coarse != nil {
		k.writeCoarse(hi)
	}

	if len(k.f.Used(ir.Memo)) > 0 {
		k.writeInvariants()
	}
	k.label("item")
	if k.refills {
		k.startRefilling()
	} else if !k.f.Cooperates || k.byWarps {
		k.leaveTile(k.compute(ir.Bool, "setp.ge.u32", k.placeOf("%item"), k.placeOf(hi)))
	}
	k.writeBlocks(k.f.Blocks)
	k.writeSharedLoops()
}

func (k *kernel) writeBlocks(blocks []*ir.Block) {
	for i, b := range blocks {
		var next *ir.Block
		if i+1 < len(blocks) {
			next = blocks[i+1]
		}
		k.writeBlock(b, next)
	}
}

// writeInvariants computes what depends on the arguments alone before the thread's first item. The warp is still
// together there, so the driver can keep such values as a generator's keys once for all its threads.
func (k *kernel) writeInvariants() {
	invariants := passes.Invariants{}
	isMissing := func(v *ir.Value) bool { return v.Op != ir.Const && !k.isWritten[v] }
	for v := range k.f.Values {
		isCheap := v.Type != ir.Bool && v.Op != ir.FDiv && v.Op != ir.Sqrt
		if invariants.Has(v) && isCheap && !slices.ContainsFunc(v.Args, isMissing) {
			k.writeValue(v)
			k.isWritten[v] = true
		}
	}
}

// placeOf is an item less the launch's first, which fits in 32 bits.
func (k *kernel) placeOf(item string) string {
	return k.compute(ir.I32, "sub.s32", k.compute(ir.I32, "cvt.u32.u64", item), k.compute(ir.I32, "ld.param.u32", "["+k.items()+"]"))
}

// itemCount is that of the launch.
func (k *kernel) itemCount() string { return k.placeOf(k.word64("ld.param.u64", at(k.items(), 8))) }

// tileItems is how many a block takes at once.
func (k *kernel) tileItems() int {
	_, items := kernelabi.Block(k.itemsPerThread, k.f.Lanes, 0)
	return items
}

// tileNumber is that of the items which the block has in hand.
func (k *kernel) tileNumber() string {
	if k.hasPrivateCopies() {
		return k.tile
	}
	return k.word32("mov.u32", "%ctaid.x")
}

// firstPlace is that of the thread's first item. A block has neighbouring items, which its threads take in
// turns. With a stride of one warp, each warp has a stretch of its own.
func (k *kernel) firstPlace() string {
	if k.byWarps {
		return k.startWarp()
	}
	if k.f.Cooperates {
		return k.tileNumber()
	}
	block, thread := k.tileNumber(), k.compute(ir.I32, "mov.u32", "%tid.x")
	if k.turnStride == warpThreads {
		lane := k.word32("and.b32", thread, fmt.Sprint(warpThreads-1))
		ofLane0 := k.word32("sub.s32", k.word32("mad.lo.u32", block, fmt.Sprint(k.threads), thread), lane)
		return k.word32("mad.lo.u32", ofLane0, k.turns, lane)
	}
	if k.fitsAnyBlock() {
		return k.word32("mad.lo.u32", block, k.word32("mov.u32", "%ntid.x"), thread)
	}
	return k.word32("mad.lo.u32", block, fmt.Sprint(k.tileItems()), thread)
}

func (k *kernel) writeBlock(b, next *ir.Block) {
	k.label(k.labelOf(b))
	k.loop = k.loopOf[b]
	clear(k.addresses)
	var poll *ir.Value // it is on a back edge, and shares that branch
	for _, phi := range b.Phis() {
		k.writeEarlyAddresses(phi)
	}
	values := b.Values[len(b.Phis()):]
	for i, v := range values {
		k.locate(v.Pos)
		k.settleOrDefer(values[i:])
		switch stores := k.records[v]; {
		case v.Op == ir.Poll:
			poll = v
		case stores == nil:
			if !k.isWritten[v] {
				k.writeValue(v)
			}
			k.writeEarlyAddresses(v)
		case v == stores[len(stores)-1]:
			k.writeRecord(stores)
		}
	}
	k.settle()
	switch len(b.Succs) {
	case 0:
		k.writeEndOfItem()
	case 1:
		k.writePhis(b, b.Succs[0])
		if k.startsNest[b] {
			k.emit("mov.u32", "%budget", fmt.Sprint(firstPoll))
		}
		k.enterSharedLoop(b, b.Succs[0])
		if poll != nil {
			k.writePoll(poll, "$"+k.labelOf(b.Succs[0]))
		} else {
			k.jump(b.Succs[0], next)
		}
	default:
		k.emitIf("!"+k.operand(b.Cond), "bra", "$"+k.labelOf(b.Succs[1]))
		k.jump(b.Succs[0], next)
	}
}

func (k *kernel) jump(to, next *ir.Block) {
	if to != next {
		k.emit("bra", "$"+k.labelOf(to))
	}
}

func (k *kernel) writeEndOfItem() {
	if k.hasPrivateCopies() && len(k.sharedVariables) > 0 { // which the block's next item will use
		k.emit("bar.sync", "0")
	}
	if k.itemsPerThread > 1 {
		k.emit("add.s32", "%turn", "%turn", "1")
		k.emit("add.s64", "%item", "%item", fmt.Sprint(k.turnStride))
		k.emitIf(k.compute(ir.Bool, "setp.lt.u32", "%turn", k.turns), "bra", "$item")
	}
	k.leaveTile("")
}

// writePhis sets the phis of the next block all at once: those that are also read are saved first.
func (k *kernel) writePhis(from, to *ir.Block) {
	edge := slices.Index(to.Preds, from)
	var sources []string
	for _, phi := range to.Phis() {
		arg := phi.Args[edge]
		source := k.operand(arg)
		if arg.Op == ir.Phi && arg.Block == to && arg != phi {
			source = k.compute(arg.Type, move(arg.Type), source)
		}
		sources = append(sources, source)
	}
	for i, phi := range to.Phis() {
		if sources[i] != k.operand(phi) {
			k.emit(move(phi.Type), k.operand(phi), sources[i])
		}
	}
}

func move(t ir.Type) string { return "mov." + registerKinds[t].declared }

func (k *kernel) newRegister(t ir.Type) string {
	k.registers[t]++
	return fmt.Sprint(registerKinds[t].prefix, k.registers[t]-1)
}

// operand is a value's register, or a constant as PTX writes it.
func (k *kernel) operand(v *ir.Value) string {
	switch {
	case v.Op == ir.Const && v.Type == ir.Bool:
		return k.compute(ir.Bool, "mov.pred", fmt.Sprint(v.Imm))
	case v.Op == ir.Const:
		return literal(v.Type, v.Imm)
	case k.of[v] == "":
		k.of[v] = k.newRegister(v.Type)
	}
	return k.of[v]
}

// inRegister is operand, for an instruction that takes no constant there.
func (k *kernel) inRegister(v *ir.Value) string {
	if v.Op == ir.Const && v.Type != ir.Bool {
		return k.compute(v.Type, move(v.Type), k.operand(v))
	}
	return k.operand(v)
}

func literal(t ir.Type, bits uint64) string {
	const readable = 1 << 16
	switch n := t.Signed(bits); {
	case t == ir.F32:
		return fmt.Sprintf("0f%08X", bits)
	case t == ir.F64:
		return fmt.Sprintf("0d%016X", bits)
	case -readable < n && n < readable:
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("0x%X", bits)
}

func (k *kernel) emit(instruction string, operands ...string) {
	k.out.WriteString("\t" + strings.TrimSpace(instruction+" "+strings.Join(operands, ", ")) + ";\n")
}

// emitIf takes "" for a predicate that always holds.
func (k *kernel) emitIf(predicate, instruction string, operands ...string) {
	if predicate == "" {
		k.emit(instruction, operands...)
		return
	}
	k.emit("@"+predicate+" "+instruction, operands...)
}

// compute emits an instruction whose result goes to a new register.
func (k *kernel) compute(t ir.Type, instruction string, operands ...string) string {
	result := k.newRegister(t)
	k.emit(instruction, append([]string{result}, operands...)...)
	return result
}

func (k *kernel) word32(instruction string, operands ...string) string {
	return k.compute(ir.I32, instruction, operands...)
}

func (k *kernel) word64(instruction string, operands ...string) string {
	return k.compute(ir.I64, instruction, operands...)
}

// integer is compute for an instruction that is to end in the width of its result.
func (k *kernel) integer(t ir.Type, stem string, operands ...string) string {
	return k.compute(t, fmt.Sprint(stem, t.Bits()), operands...)
}

func (k *kernel) label(name string) { k.out.WriteString("$" + name + ":\n") }

func (k *kernel) newLabel(stem string) string {
	k.labels++
	return fmt.Sprint(stem, k.labels)
}

// locate tells profilers which line the next instructions are from.
func (k *kernel) locate(pos ir.Pos) {
	if pos.Line > 0 && (pos.Line != k.pos.Line || pos.File != k.pos.File) {
		k.pos = pos
		fmt.Fprintf(k.out, "\t.loc %d %d %d\n", k.fileNumber(pos.File), pos.Line, pos.Column)
	}
}
