package indextable

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

const maxYAMLBytes = 16 << 20

// yamlData matches the list DATA, by which a file of refractiveindex.info is known.
var yamlData = pattern(`(?i)(?:^|[\r\n])("?data"?[ \t]*:(?:\s|#[^\r\n]*)*[-\[][\s{]*"?[a-z_]+"?[ \t]*:)`)

// readYAML reads a file of refractiveindex.info, whose wavelengths are always in µm.
func readYAML(r io.Reader, opts Options) (extract, error) {
	if err := cmp.Or(opts.refuseMaterial(), opts.checkUnit(micrometre, "refractiveindex.info's format")); err != nil {
		return extract{}, err
	}
	entries, err := readDataEntries(r)
	if err != nil {
		return extract{}, err
	}
	var types []string
	var indices []*yaml.Node
	for _, entry := range entries {
		kind := typeOf(entry)
		types = append(types, kind)
		if kind == "tabulated n" || kind == "tabulated nk" || strings.HasPrefix(kind, "formula ") {
			indices = append(indices, entry)
		}
	}
	switch {
	case len(indices) == 0:
		return extract{}, fmt.Errorf("there is no refractive index in it: DATA has only %s", quoted(types))
	case len(indices) > 1:
		return extract{}, fmt.Errorf("DATA gives the refractive index more than once, as %s: keep one entry", quoted(types))
	}

	entry := indices[0]
	kind := typeOf(entry)
	found := extract{origin: fmt.Sprintf("n is the entry %q, against the wavelength in um", kind)}
	switch kind {
	case "tabulated n":
		found.rows, err = tabulatedRows(entry, 2)
	case "tabulated nk":
		found.rows, err = tabulatedRows(entry, 3)
	default:
		found.rows, err = formulaRows(entry, strings.TrimPrefix(kind, "formula "))
		found.hint = ", by " + kind
	}
	if err != nil {
		return extract{}, fmt.Errorf("line %d: %.40s: %w", entry.Line, kind, err)
	}
	return found, nil
}

// readDataEntries parses from DATA on. What stands above is references, or a
// title that need not be YAML, and is left as empty lines to keep their numbers.
func readDataEntries(r io.Reader) ([]*yaml.Node, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxYAMLBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxYAMLBytes {
		return nil, fmt.Errorf("a YAML file may have up to %d MiB", maxYAMLBytes>>20)
	}
	source := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
	start := yamlData().FindStringSubmatchIndex(source)[2]
	source = strings.Repeat("\n", strings.Count(source[:start], "\n")) + source[start:]

	var document yaml.Node
	if err := yaml.Unmarshal([]byte(strings.ToValidUTF8(source, "?")), &document); err != nil {
		return nil, err
	}
	data := member(document.Content[0], "data")
	if data.Kind != yaml.SequenceNode {
		return nil, errors.New("DATA is not a list of entries")
	}
	return data.Content, nil
}

// member is the value of the first of keys that a mapping has, in any letter case, or else an empty node.
func member(mapping *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
			if strings.EqualFold(mapping.Content[i].Value, key) {
				return mapping.Content[i+1]
			}
		}
	}
	return new(yaml.Node)
}

func typeOf(entry *yaml.Node) string {
	return strings.Join(listed(strings.ToLower(member(entry, "type").Value)), " ")
}

// listed splits a list in a format that has no empty cells and no decimal commas.
func listed(list string) []string {
	return strings.FieldsFunc(list, func(c rune) bool { return unicode.IsSpace(c) || c == ',' || c == ';' })
}

func parseNumbers(list string) ([]float64, error) {
	var numbers []float64
	for _, field := range listed(list) {
		number, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return nil, fmt.Errorf("%.40q is not a number", field)
		}
		numbers = append(numbers, number)
	}
	return numbers, nil
}

// numbersOf takes them as the database writes them, split by blanks, or as a YAML list.
func numbersOf(node *yaml.Node) ([]float64, error) {
	parts := []string{node.Value}
	for _, item := range node.Content {
		parts = append(parts, item.Value)
	}
	return parseNumbers(strings.Join(parts, " "))
}

func tabulatedRows(entry *yaml.Node, columns int) ([]row, error) {
	data := member(entry, "data")
	if data.Value == "" {
		return nil, errors.New("data: it has no rows")
	}
	var rows []row
	at := place{"line", data.Line} // the rows start below "data: |"
	for line := range strings.Lines(data.Value) {
		at.number++
		content, _, _ := strings.Cut(line, "#")
		numbers, err := parseNumbers(content)
		switch {
		case len(rows) == maxRows:
			return nil, fmt.Errorf("data: it has more than %d rows", maxRows)
		case err != nil:
			rows = append(rows, unreadableRow(at, err))
		case len(numbers) == columns:
			rows = append(rows, newRow(at, numbers[0], micrometre, numbers[1]))
		case len(numbers) > 0:
			rows = append(rows, unreadableRow(at, fmt.Errorf("%d numbers, where a row has %d", len(numbers), columns)))
		}
	}
	return rows, nil
}

func formulaRows(entry *yaml.Node, number string) ([]row, error) {
	f, known := formulas[number]
	if !known {
		return nil, errors.New("the formulas are numbered 1 to 9")
	}
	span, err := numbersOf(member(entry, "wavelength_range", "range")) // the second is its name in older files
	if err != nil || len(span) != 2 || !(0 < span[0] && span[0] < span[1]) {
		return nil, errors.New("wavelength_range: it needs two rising, positive numbers")
	}
	given, err := numbersOf(member(entry, "coefficients"))
	if err := cmp.Or(err, f.check(given)); err != nil {
		return nil, fmt.Errorf("coefficients: %w", err)
	}
	return f.sample(given, micrometre.nanometres(span[0]), micrometre.nanometres(span[1])), nil
}
