package npy

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// A header is a Python literal. Its limits leave room for a structured type of maxFields.
const (
	maxLiteralDepth = 64
	maxLiteralParts = 1 << 17
)

// literal is a Python value: a string, a word such as 12 or True, or a tuple, list or dictionary.
type literal struct {
	// opener is the first character of a tuple, list or dictionary, a quote for any string, or 0 for a word.
	opener byte
	text   string    // a string's content, or else the source
	items  []literal // a dictionary has its keys and values in turn
}

const quote = '\''

func (l literal) isString() bool { return l.opener == quote }

// entry is the value of a dictionary's key.
func (l literal) entry(key string) (value literal, found bool) {
	for i := 0; l.opener == '{' && i+1 < len(l.items); i += 2 {
		if l.items[i].isString() && l.items[i].text == key {
			return l.items[i+1], true
		}
	}
	return literal{}, false
}

type literalParser struct {
	rest  string
	parts int
}

// parseLiteral reads the literal at the start of source.
func parseLiteral(source string) (literal, error) {
	p := literalParser{rest: source}
	return p.value(0)
}

func (p *literalParser) value(depth int) (literal, error) {
	p.parts++
	if depth > maxLiteralDepth || p.parts > maxLiteralParts {
		return literal{}, fmt.Errorf("it has more than %d parts, or is nested more than %d deep", maxLiteralParts, maxLiteralDepth)
	}
	p.skipBlanks()
	if strings.HasPrefix(p.rest, "u'") { // as Python 2 marks Unicode
		p.rest = p.rest[1:]
	}
	if p.rest == "" {
		return literal{}, p.unexpected()
	}
	switch p.rest[0] {
	case '\'', '"':
		return p.string()
	case '(':
		return p.sequence(")", depth)
	case '[':
		return p.sequence("]", depth)
	case '{':
		return p.sequence("}", depth)
	}
	return p.word()
}

func (p *literalParser) skipBlanks() { p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace) }

// take passes over a mark, if that comes next.
func (p *literalParser) take(mark string) (found bool) {
	p.skipBlanks()
	p.rest, found = strings.CutPrefix(p.rest, mark)
	return found
}

func (p *literalParser) unexpected() error {
	if p.rest == "" {
		return fmt.Errorf("it ends too soon")
	}
	return fmt.Errorf("%.20q is out of place", p.rest)
}

func (p *literalParser) word() (literal, error) {
	after := strings.TrimLeftFunc(p.rest, func(c rune) bool { return c == '-' || unicode.IsLetter(c) || unicode.IsDigit(c) })
	word := p.rest[:len(p.rest)-len(after)]
	if word == "" {
		return literal{}, p.unexpected()
	}
	p.rest = after
	return literal{text: word}, nil
}

func (p *literalParser) string() (literal, error) {
	closer := p.rest[0]
	p.rest = p.rest[1:]
	var text strings.Builder
	for p.rest == "" || p.rest[0] != closer {
		c, _, rest, err := strconv.UnquoteChar(p.rest, closer)
		if err != nil {
			return literal{}, p.unexpected()
		}
		text.WriteRune(c)
		p.rest = rest
	}
	p.rest = p.rest[1:]
	return literal{opener: quote, text: text.String()}, nil
}

func (p *literalParser) sequence(closer string, depth int) (literal, error) {
	source := p.rest
	l := literal{opener: source[0]}
	p.rest = p.rest[1:]
	for !p.take(closer) {
		isAfterKey := l.opener == '{' && len(l.items)%2 == 1
		if isAfterKey && !p.take(":") {
			return literal{}, p.unexpected()
		}
		item, err := p.value(depth + 1)
		if err != nil {
			return literal{}, err
		}
		l.items = append(l.items, item)
		p.take(",")
	}
	l.text = source[:len(source)-len(p.rest)]
	return l, nil
}
