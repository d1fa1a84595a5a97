package npy

import (
	"fmt"
	"slices"
	"strings"
)

// The limits of a structured type, whose nested records and short arrays are spelled out as fields such as "hit.pos[2]".
const (
	maxFields    = 4096
	maxNameBytes = 1024
)

// An array within a record that has no more numbers than this, such as a position, becomes a field for each.
const mostSpelledOut = 16

// parseDescr reads a header's descr: a code, or a list of the members of a structured type.
func parseDescr(descr literal) (*DType, error) {
	if descr.isString() {
		return parseCode(descr.text)
	}
	refuse := func(cause string) error { return fmt.Errorf("the type %.40q %w: %s", descr.text, ErrType, cause) }
	if descr.opener != '[' {
		return nil, refuse("it is neither a code nor a list of fields")
	}
	record := &DType{Name: "structured"}
	for _, item := range descr.items {
		m, err := parseMember(item)
		if err != nil {
			return nil, err
		}
		size := Shape{m.shape.Count(), uint64(m.element.Size)}.Count()
		switch {
		case size > uint64(maxElementBytes-record.Size):
			return nil, refuse(fmt.Sprintf("a record may have up to %d MiB", maxElementBytes>>20))
		case m.element.IsStructured() && (m.name == "" || size == 0):
			return nil, refuse("it has a nested record with no name or no size")
		case slices.ContainsFunc(m.element.Fields, func(f Field) bool { return len(m.name)+len(f.Name) > maxNameBytes }):
			return nil, refuse(fmt.Sprintf("a field's name may have up to %d bytes", maxNameBytes))
		case m.name != "": // one with no name is padding
			record.add(m)
		}
		if len(record.Fields) > maxFields {
			return nil, refuse(fmt.Sprintf("a record may have up to %d fields", maxFields))
		}
		record.Size += int(size)
	}
	if len(record.Fields) == 0 {
		return nil, refuse("it has no fields")
	}
	names := map[string]bool{}
	for _, f := range record.Fields {
		if names[f.Name] {
			return nil, refuse(fmt.Sprintf("it has the field %.40q twice", f.Name))
		}
		names[f.Name] = true
	}
	return record, nil
}

// member is an entry of a structured type's list: (name, type) or (name, type, shape).
type member struct {
	name    string
	element *DType
	shape   Shape
}

func parseMember(item literal) (m member, err error) {
	if len(item.items) < 2 || len(item.items) > 3 {
		return m, fmt.Errorf("the field %.40q %w: it is not (name, type) or (name, type, shape)", item.text, ErrType)
	}
	name := item.items[0]
	if len(name.items) == 2 { // a title, and then the name
		name = name.items[1]
	}
	m.name = name.text
	m.element, err = parseDescr(item.items[1])
	if err == nil && len(item.items) == 3 {
		m.shape, err = parseShape(item.items[2])
	}
	return m, err
}

// add puts a member at the end of a record. It stops once there are too many fields.
func (t *DType) add(m member) {
	count := m.shape.Count()
	if count > mostSpelledOut && !m.element.IsStructured() {
		f := m.element.Fields[0]
		f.Name, f.Offset, f.Shape = m.name, t.Size, slices.Concat(m.shape, f.Shape)
		t.Fields = append(t.Fields, f)
		return
	}
	for i := uint64(0); i < count && len(t.Fields) <= maxFields; i++ {
		name := m.name + m.shape.Subscript(i)
		for _, f := range m.element.Fields {
			f.Name = strings.TrimSuffix(name+"."+f.Name, ".")
			f.Offset += t.Size + int(i)*m.element.Size
			t.Fields = append(t.Fields, f)
		}
	}
}
