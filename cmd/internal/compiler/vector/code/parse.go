package code

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Parse reads the text that Func.String writes, without routines. It is for tests.
//
// A value may have any name. A region is indented by a tab. The phis of a loop
// are its first lines, and those of a condition follow it. Each line is a step of its own.
func Parse(text string) (*Func, error) {
	p := &parser{f: &Func{Body: &Region{}}, values: map[string]*Value{}, operands: map[*Value][]string{}}
	p.open = []*Region{p.f.Body}
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "//")
		if words := strings.Fields(line); len(words) > 0 {
			depth := len(line) - len(strings.TrimLeft(line, "\t"))
			if err := p.instruction(words, depth); err != nil {
				return nil, fmt.Errorf("line %d: %w", i+1, err)
			}
		}
	}
	for v, names := range p.operands { // a loop's phis use later values
		for _, name := range names {
			if p.values[name] == nil && name != "_" {
				return nil, fmt.Errorf("there is no value %s", name)
			}
			v.Args = append(v.Args, p.values[name])
		}
	}
	p.f.Body.walk(func(v *Value) {
		if v.Body != nil {
			v.Body.classifyPhis()
		}
	})
	return p.f, nil
}

type parser struct {
	f        *Func
	open     []*Region // by depth
	values   map[string]*Value
	operands map[*Value][]string
}

func (p *parser) instruction(words []string, depth int) error {
	name := ""
	if len(words) > 2 && words[1] == "=" {
		name, words = words[0], words[2:]
	}
	op := opsByName[words[0]]
	switch {
	case op == nil:
		return fmt.Errorf("there is no operation %s", words[0])
	case depth >= len(p.open):
		return errors.New("it is in no region")
	}
	v := p.f.newValue(op, Immediates{}, nil, p.open[depth])
	v.name, v.step, p.values[name] = name, v.ID, v
	for _, word := range words[1:] {
		if err := p.operand(v, word); err != nil {
			return err
		}
	}
	if op == Phi {
		if depth+1 < len(p.open) { // it follows a condition
			v.Region = p.open[depth+1]
		}
		v.Region.Phis = append(v.Region.Phis, v)
		return nil
	}
	v.Region.Values, p.open = append(v.Region.Values, v), p.open[:depth+1]
	switch op {
	case IfAny, IfNone, IfRarely, IfSpent, Loop:
		v.Class, v.Body = NoResult, &Region{Owner: v, depth: depth + 1, closed: true}
		p.open = append(p.open, v.Body)
	case Continue:
		for ; depth > 0 && !p.open[depth].IsLoop(); depth-- {
		}
		p.open[depth].Latch = v.Region
	}
	return nil
}

// operand reads a value's name, or an immediate such as a=0x40.
func (p *parser) operand(v *Value, word string) error {
	letter, number, isImmediate := strings.Cut(word, "=")
	if !isImmediate {
		p.operands[v] = append(p.operands[v], word)
		return nil
	}
	bits, err := strconv.ParseUint(number, 0, 64)
	if err != nil || len(letter) != 1 || letter < "a" || letter > "d" {
		return fmt.Errorf("%s is no immediate", word)
	}
	v.Imm[letter[0]-'a'] = int64(bits)
	return nil
}

// classifyPhis makes masks of those that take masks.
func (r *Region) classifyPhis() {
	for _, phi := range r.Phis {
		for _, arg := range phi.Args {
			if arg != nil && arg.Class == Mask {
				phi.Class = Mask
			}
		}
	}
}
