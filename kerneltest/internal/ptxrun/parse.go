// Package ptxrun runs the PTX that lockstep-gen writes, on the CPU.
//
// It follows NVIDIA's published manual, shares no code with the compiler, and
// knows only the instructions that the compiler uses. Where the manual leaves a
// result open, it gives an unhelpful one, so that code which relies on a card's
// habit fails here. It also finds items that race for an element of a buffer, and threads of one item that race between two barriers.
package ptxrun

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Kernel is a parsed entry.
type Kernel struct {
	code []instruction
	// initial is the register file, which also has a place for each constant.
	initial    []uint64
	localSizes []int
	sharedSize int
	tables     [][]byte
	buffers    []bufferNote
	variables  []variableNote
}

// The registers that the runner itself sets or reads.
const (
	always = iota // the guard of an instruction that has none
	threadIndex
	blockIndex
	blockCount
	blockThreads
	lowerLanes
	unreadRegister
	itemRegister
)

// bufferNote is what a comment in the PTX says of a buffer among the arguments.
type bufferNote struct {
	name     string
	at, size int
}

// variableNote is the same for a variable that the t of Together share, and its place in the block's memory.
type variableNote struct {
	name                string
	at, bytes, elements int
}

type instruction struct {
	guard     int
	runsIf    uint64
	do        func(t *thread, in *instruction)
	operands  []int  // registers
	offset    uint64 // of an address
	target    int    // of a branch
	hasResult bool   // of a call
	source    string // file:line
	purpose   string // of a loop of compare-and-swap, as the comment before it says
}

// A symbol's address has its number above these bits.
const offsetBits = 40

// tableBase is far above the addresses of allocations.
const tableBase = 1 << 62

type parser struct {
	*Kernel
	registers map[string]int
	symbols   map[string]uint64
	files     map[string]string
	labels    map[string]int
	branches  map[int]string
	// functions have the registers of their result and parameters. No kernel has such names, so they can share its file.
	functions map[string][]string
	source    string
	purpose   string
}

var (
	fileLine     = regexp.MustCompile(`(?m)^\.file (\d+) "(.*)"`)
	tableText    = regexp.MustCompile(`(?m)^\.global \.align \d+ \.b8 (\w+)\[\d+\] = \{([^}]*)\}`)
	bufferLine   = regexp.MustCompile(`^// buffer (\S+) at (\d+) has elements of (\d+) bytes`)
	variableLine = regexp.MustCompile(`^// variable (\S+) at (\d+) has (\d+) bytes in (\d+) elements`)
	localLine    = regexp.MustCompile(`^\.local \.align \d+ \.b8 (\w+)\[(\d+)\]`)
	sharedLine   = regexp.MustCompile(`^\.shared \.align \d+ \.b8 (\w+)\[(\d+)\]`)
	functionText = regexp.MustCompile(`(?s)\n\.func (?:\(([^)]*)\) )?(\w+)\((.*?)\)\n\{(.*?)\n\}`)
	registerName = regexp.MustCompile(`%\w+`)
	punctuation  = strings.NewReplacer(",", " ", ";", " ", "[", " ", "]", " ", "{", " ", "}", " ", "(", " ", ")", " ")
)

// Parse reads one entry of a module.
func Parse(module, entry string) (*Kernel, error) {
	p := parser{
		Kernel: &Kernel{initial: []uint64{always: 1, itemRegister: 0}},
		registers: map[string]int{
			"%tid.x": threadIndex, "%ntid.x": blockThreads, "%ctaid.x": blockIndex, "%smid": blockIndex, "%nctaid.x": blockCount, "%lanemask_lt": lowerLanes,
			"%unread": unreadRegister, "%item": itemRegister,
		},
		symbols: map[string]uint64{entry + "_param_0": 0, entry + "_param_1": 1 << offsetBits},
		files:   map[string]string{}, labels: map[string]int{}, branches: map[int]string{}, functions: map[string][]string{},
	}
	head, _, _ := strings.Cut(module, ".entry ")
	_, body, found := strings.Cut(module, ".entry "+entry+"(")
	_, body, _ = strings.Cut(body, "\n{")
	body, _, _ = strings.Cut(body, "\n}")
	if !found {
		return nil, fmt.Errorf("the PTX lacks the entry %s", entry)
	}
	p.readHead(head, body)
	for _, function := range functionText.FindAllStringSubmatch(head, -1) {
		p.functions[function[2]] = registerName.FindAllString(function[1]+function[3], -1)
		body += "\n" + function[2] + ":" + function[4]
	}
	for line := range strings.Lines(body) {
		if err := p.readLine(strings.TrimSpace(line)); err != nil {
			return nil, fmt.Errorf("the PTX runner cannot read %q: %w", strings.TrimSpace(line), err)
		}
	}
	for i, label := range p.branches {
		if p.code[i].target, found = p.labels[label]; !found {
			return nil, fmt.Errorf("the PTX lacks the label %s", label)
		}
	}
	return p.Kernel, nil
}

// number is for text that a pattern has matched.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func (p *parser) readHead(head, body string) {
	for _, file := range fileLine.FindAllStringSubmatch(head, -1) {
		p.files[file[1]] = file[2]
	}
	for _, table := range tableText.FindAllStringSubmatch(head, -1) {
		if !strings.Contains(body, table[1]) {
			continue
		}
		var data []byte
		for value := range strings.FieldsSeq(punctuation.Replace(table[2])) {
			data = append(data, byte(number(value)))
		}
		p.symbols[table[1]] = tableBase | uint64(len(p.tables))<<offsetBits
		p.tables = append(p.tables, data)
	}
}

func (p *parser) readLine(line string) error {
	switch {
	case strings.HasPrefix(line, "//"):
		if note := bufferLine.FindStringSubmatch(line); note != nil {
			p.buffers = append(p.buffers, bufferNote{note[1], number(note[2]), number(note[3])})
		}
		if note := variableLine.FindStringSubmatch(line); note != nil {
			p.variables = append(p.variables, variableNote{note[1], number(note[2]), number(note[3]), number(note[4])})
		}
		if strings.HasPrefix(line, "// atomically ") {
			p.purpose = strings.TrimPrefix(line, "// ")
		}
	case localLine.MatchString(line):
		local := localLine.FindStringSubmatch(line)
		p.symbols[local[1]] = uint64(len(p.localSizes)) << offsetBits
		p.localSizes = append(p.localSizes, number(local[2]))
	case sharedLine.MatchString(line):
		shared := sharedLine.FindStringSubmatch(line)
		p.symbols[shared[1]] = uint64(p.sharedSize)
		p.sharedSize += number(shared[2])
	case strings.HasPrefix(line, ".loc ") && len(strings.Fields(line)) > 2:
		p.source = p.files[strings.Fields(line)[1]] + ":" + strings.Fields(line)[2]
	case strings.HasSuffix(line, ":"):
		p.labels[strings.TrimSuffix(line, ":")] = len(p.code)
	case line != "" && !strings.HasPrefix(line, ".reg "):
		return p.readInstruction(strings.Fields(punctuation.Replace(line)))
	}
	return nil
}

func (p *parser) readInstruction(words []string) (err error) {
	in := instruction{guard: always, runsIf: 1, source: p.source, purpose: p.purpose}
	if guard, ok := strings.CutPrefix(words[0], "@"); ok {
		if guard, ok = strings.CutPrefix(guard, "!"); ok {
			in.runsIf = 0
		}
		in.guard, words = p.register(guard, 0), words[1:]
	}
	name, operands := words[0], words[1:]
	switch {
	case name == "bra":
		p.branches[len(p.code)], operands = operands[0], nil
	case name == "call": // its operands become the caller's registers, and then the callee's
		in.hasResult = strings.HasPrefix(operands[0], "%")
		at := truth(in.hasResult)
		callee := operands[at]
		p.branches[len(p.code)], operands = callee, slices.Concat(operands[:at], operands[at+1:], p.functions[callee])
	case name == "mov.u64" && operands[1] == "%clock64":
		name, operands = "clock", operands[:1]
	}
	if in.do, err = meaningOf(name); err != nil {
		return err
	}
	for _, operand := range operands {
		operand, offset, _ := strings.Cut(operand, "+")
		in.offset += uint64(number(offset))
		register, err := p.operand(operand)
		if err != nil {
			return err
		}
		in.operands = append(in.operands, register)
	}
	p.code = append(p.code, in)
	return nil
}

// junk is what a register or a local holds before it is set.
const junk = 0xDEADBEEFDEADBEEF

func (p *parser) operand(text string) (register int, err error) {
	value, isSymbol := p.symbols[text]
	switch {
	case isSymbol:
	case text[0] == '%':
		value = junk
	case strings.HasPrefix(text, "0f") || strings.HasPrefix(text, "0d") || strings.HasPrefix(text, "0x"):
		value, err = strconv.ParseUint(text[2:], 16, 64)
	default:
		var signed int64
		signed, err = strconv.ParseInt(text, 10, 64)
		value = uint64(signed)
	}
	return p.register(text, value), err
}

func (p *parser) register(name string, initial uint64) int {
	if _, known := p.registers[name]; !known {
		p.registers[name] = len(p.initial)
		p.initial = append(p.initial, initial)
	}
	return p.registers[name]
}
