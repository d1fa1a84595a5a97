package ir

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Parse reads the text that String writes, which print.go describes, and verifies the function. It is for tests.
//
// Values and blocks may have any names, which String then shows. A comment runs from // to the end of its line.
func Parse(text string) (*Func, error) {
	p := &parser{
		f:        &Func{Statements: map[*Value]*Statement{}},
		memories: map[string]*Memory{}, blocks: map[string]*Block{}, values: map[string]*Value{},
	}
	p.f.Args = p.f.NewMemory(Memory{Space: Arguments, Name: "args"})
	p.memories["args"] = p.f.Args
	for i, line := range strings.Split(text, "\n") {
		p.line = i + 1
		words := word.FindAllString(line, -1)
		if comment := slices.IndexFunc(words, func(w string) bool { return strings.HasPrefix(w, "//") }); comment >= 0 {
			words = words[:comment]
		}
		if len(words) > 0 {
			p.parseLine(&tokens{p, words})
		}
	}
	if len(p.f.Blocks) == 0 {
		p.fail("there is no block")
	}
	p.checkBlockHasEnded()
	for _, later := range slices.Concat(p.edges, p.operands) {
		p.line = later.line
		later.resolve()
	}
	if p.err != nil {
		return nil, p.err
	}
	return p.f, p.f.Verify()
}

var (
	word = regexp.MustCompile(`"(\\.|[^"\\])*"|\S+`)
	// automaticName is one that String makes up. It is not kept, as a new value or block could get it too.
	automaticName = regexp.MustCompile(`^[vb]\d+$`)
	place         = regexp.MustCompile(`^(.+)\[(-?[^+-]+)([+-]\d+)?\]$`)
)

type parser struct {
	f        *Func
	block    *Block
	hasEnded bool // the block
	line     int
	memories map[string]*Memory
	blocks   map[string]*Block
	values   map[string]*Value
	// A name may be used before its line, so its uses are resolved at the end.
	edges, operands []use
	err             error // the first
}

type use struct {
	line    int
	resolve func()
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("line %d: %w", p.line, fmt.Errorf(format, args...))
	}
}

// tokens are the words that are left of a line.
type tokens struct {
	*parser
	words []string
}

func (t *tokens) next() string {
	if len(t.words) == 0 {
		t.fail("it ends too soon")
		return ""
	}
	first := t.words[0]
	t.words = t.words[1:]
	return first
}

// skip passes over the next word if it is that one.
func (t *tokens) skip(word string) bool {
	isNext := len(t.words) > 0 && t.words[0] == word
	if isNext {
		t.next()
	}
	return isNext
}

// last takes the final word.
func (t *tokens) last() string {
	slices.Reverse(t.words)
	defer func() { slices.Reverse(t.words) }()
	return t.next()
}

func (p *parser) number(text string) int64 {
	n, err := strconv.ParseInt(text, 0, 64)
	if err != nil {
		p.fail("%q is not a number", text)
	}
	return n
}

// named finds the one of so many constants that has a name. They count from 0.
func named[T interface {
	~uint8
	String() string
}](p *parser, kind, name string, count T) T {
	var names []string
	for each := range count {
		if each.String() == name {
			return each
		}
		names = append(names, each.String())
	}
	p.fail("there is no %s %q, but only: %s", kind, name, strings.TrimSpace(strings.Join(names, " ")))
	return 0
}

func lookUp[T any](p *parser, kind, name string, known map[string]*T) *T {
	if known[name] == nil {
		p.fail("there is no %s %q", kind, name)
		return new(T)
	}
	return known[name]
}

func keptName(name string) string {
	if automaticName.MatchString(name) {
		return ""
	}
	return name
}

func (p *parser) parseLine(t *tokens) {
	switch first := t.words[0]; {
	case strings.HasSuffix(first, ":"):
		p.heading(t)
	case p.block == nil:
		p.declaration(t)
	case p.hasEnded:
		p.fail("the block %v has ended", p.block)
	case t.skip("return"):
		p.hasEnded = true
	case t.skip("jump"):
		p.jump(t.next())
	case t.skip("if"):
		b, cond := p.block, t.next()
		p.operands = append(p.operands, use{p.line, func() { b.Cond = p.operand(cond, Bool) }})
		p.jump(t.next())
		t.skip("else")
		p.jump(t.next())
	default:
		p.instruction(t)
	}
	if len(t.words) > 0 {
		p.fail("%q is not expected here", t.words[0])
	}
}

func (p *parser) checkBlockHasEnded() {
	if p.block != nil && !p.hasEnded {
		p.fail("the block %v must end with jump, if or return", p.block)
	}
}

func (p *parser) declaration(t *tokens) {
	switch keyword := t.next(); {
	case keyword == "kernel":
		p.f.Name = t.next()
	case keyword == "work":
		p.f.Work = int(p.number(t.next()))
	case keyword == "args":
		p.f.Args.Size = p.number(t.next())
	case keyword == "ints":
		for len(t.words) > 0 {
			p.f.Ints = append(p.f.Ints, p.number(t.next()))
		}
	case keyword == "fast":
		p.f.IsFast = true
	case keyword == "rows" && t.next() == "by":
		p.f.RowsBy = p.number(t.next())
	case keyword == "together":
		if p.f.Cooperates = true; len(t.words) > 0 {
			p.f.Lanes = int(p.number(t.next()))
		}
	case slices.Contains(spaceNames[:], keyword):
		p.memory(Space(slices.Index(spaceNames[:], keyword)), t)
	default:
		p.fail("%q declares nothing, and no block has begun", keyword)
	}
}

func (p *parser) memory(space Space, t *tokens) {
	m := p.f.NewMemory(Memory{Space: space, Name: t.next(), isParsed: true})
	m.Size, p.memories[m.Name] = p.number(t.next()), m
	if m.Size <= 0 {
		p.fail("the size of %s is not positive", m.Name)
		return
	}
	switch space {
	case Buffer, Texture:
		t.skip("at")
		m.At = p.number(t.next())
		p.f.Handles = append(p.f.Handles, m)
	case Shared:
		if t.skip("rows") {
			m.Rows = p.number(t.next())
		}
	case Table:
		m.Data = make([]byte, m.Size)
		if t.skip("=") {
			data, err := hex.DecodeString(t.next())
			if copy(m.Data, data); err != nil || len(data) != len(m.Data) {
				p.fail("the table's data is not %d bytes in hex", m.Size)
			}
		}
	}
}

func (p *parser) heading(t *tokens) {
	p.checkBlockHasEnded()
	b, name := p.f.NewBlock(), strings.TrimSuffix(t.next(), ":")
	if p.blocks[name] != nil {
		p.fail("the block %s stands twice", name)
	}
	b.name, b.Cold = keptName(name), t.skip("cold")
	p.block, p.blocks[name], p.hasEnded = b, b, false
	b.IsUnrolled = t.skip("unrolled")
	if t.skip("trips") {
		b.MostTrips = int(p.number(t.next()))
	}
	if !t.skip("from") {
		return
	}
	order := strings.Fields(strings.Trim(strings.Join(t.words, " "), "[]"))
	t.words = nil
	p.operands = append(p.operands, use{p.line, func() { // after every edge is there
		var preds []*Block
		for _, name := range order {
			preds = append(preds, lookUp(p, "block", name, p.blocks))
		}
		if len(preds) != len(b.Preds) {
			p.fail("the blocks that lead here are %v", b.Preds)
		}
		b.Preds = preds
	}})
}

func (p *parser) jump(to string) {
	from := p.block
	p.hasEnded = true
	p.edges = append(p.edges, use{p.line, func() { from.Jump(lookUp(p, "block", to, p.blocks)) }})
}

func (p *parser) instruction(t *tokens) {
	v := p.f.Append(p.block, Value{})
	if len(t.words) > 1 && t.words[1] == "=" {
		p.fail("%s lacks its type, as in %[1]s i32 = ...", t.words[0])
	}
	if len(t.words) > 2 && t.words[2] == "=" {
		name := t.next()
		if p.values[name] != nil {
			p.fail("%s is set twice", name)
		}
		v.name, v.Type, p.values[name] = keptName(name), named(p, "type", t.next(), Texel+1), v
		t.skip("=")
	}
	v.Op = named(p, "operation", t.next(), numOps)
	p.immediate(v, t)
	var operands []string
	switch {
	case v.Op.IsAccess():
		operands = []string{p.access(v, t)}
	case v.Op == Length || v.Op == Address || v.Op == Sample || v.Op == Tally || v.Op == Reserve || v.Op == Zero:
		v.Mem = lookUp(p, "memory", t.next(), p.memories)
	}
	operands, t.words = append(operands, t.words...), nil
	if want := v.Op.arity(); v.Op != Phi && len(operands) != want {
		p.fail("%v takes %d operands", v.Op, want)
		return
	}
	p.operands = append(p.operands, use{p.line, func() { p.setOperands(v, operands) }})
}

// immediate reads what some instructions end with.
func (p *parser) immediate(v *Value, t *tokens) {
	if v.Small = slices.Contains(t.words, "small"); v.Small {
		t.last()
	}
	switch {
	case v.Op.HasSite():
		site, err := strconv.Unquote(t.last())
		if err != nil {
			p.fail("%v ends with its site, in quotes", v.Op)
		}
		if !slices.Contains(p.f.Sites, site) {
			p.f.Sites = append(p.f.Sites, site)
		}
		v.Imm = uint64(slices.Index(p.f.Sites, site))
	case v.Op.IsDivision() && slices.Contains(t.words, "by"):
		v.Imm = uint64(p.number(t.last()))
		t.last()
	case v.Op.hasCount():
		v.Imm = uint64(p.number(t.last()))
	case v.Op == Sqrt && slices.Contains(t.words, "ordinary"):
		t.last()
		v.Imm = OfOrdinary
	}
}

// access reads a cell and a place, and gives the variable part of the offset.
func (p *parser) access(v *Value, t *tokens) string {
	v.Cell = named(p, "cell", t.next(), Float64+1)
	parts := place.FindStringSubmatch(t.next())
	if parts == nil {
		p.fail("a place is written as X[offset+0]")
		return ""
	}
	v.Mem = lookUp(p, "memory", parts[1], p.memories)
	if parts[3] != "" {
		v.Imm = uint64(p.number(parts[3]))
	}
	if v.Op == Store && v.Mem.Space.IsCommon() {
		p.f.Statements[v] = &Statement{Site: fmt.Sprint("line ", p.line)}
	}
	return parts[2]
}

// setOperands takes the constants last, since the other operands may imply their types.
func (p *parser) setOperands(v *Value, operands []string) {
	v.Args = make([]*Value, len(operands))
	for i, text := range operands {
		v.Args[i] = p.values[text]
	}
	for i, text := range operands {
		v.Args[i] = p.operand(text, v.impliedType(i))
	}
}

func (p *parser) operand(text string, t Type) *Value {
	if v := p.values[text]; v != nil {
		return v
	}
	text, typeName, isTyped := strings.Cut(text, ":")
	if isTyped {
		t = named(p, "type", typeName, Texel)
	}
	bits, err := parseConstant(text, t)
	switch {
	case err == nil:
	case t == Void && strings.ContainsAny(text[:min(len(text), 1)], "-0123456789"):
		p.fail("the type of %s is not known here: give it as in 7:i32", text)
	default:
		p.fail("there is no value %s, and it is no constant of type %v", text, t)
	}
	return p.f.Const(t, bits)
}

func parseConstant(text string, t Type) (bits uint64, err error) {
	switch payload, isNaN := strings.CutPrefix(text, "NaN("); {
	case t == Void:
		return 0, errors.ErrUnsupported
	case t == Bool:
		truth, err := strconv.ParseBool(text)
		return bit(truth), err
	case isNaN:
		return strconv.ParseUint(strings.TrimSuffix(payload, ")"), 16, 64)
	case t.IsFloat():
		x, err := strconv.ParseFloat(text, t.Bits())
		return t.Round(x), err
	}
	if n, err := strconv.ParseInt(text, 0, t.Bits()); err == nil {
		return uint64(n), nil
	}
	return strconv.ParseUint(text, 0, t.Bits())
}
