package storch

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/files/text"
	"github.com/lockstep/lockstep/internal/inputerr"
)

const maxConfigBytes = 16 << 20

// Read takes the settings of a Simphony config: JSON, of at most 16 MiB, with
// an object "torch". Other objects are passed over, and an unknown key in that
// one is a warning.
func (c *Config) Read(r io.Reader) error {
	raw := bufio.NewReader(r)
	if err := refuseBinary(raw); err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(text.Decode(raw), maxConfigBytes+1))
	if err != nil {
		return err
	}
	if err := checkSyntax(data); err != nil {
		return err
	}
	top, err := members(data)
	if err != nil {
		return inputerr.Errorf("the config %w", err)
	}
	for _, object := range top {
		if object.Key == "torch" {
			return c.readTorch([]byte(object.Value))
		}
	}
	return inputerr.Errorf(`the config has no object "torch": write the settings as {"torch": {...}}`)
}

// refuseBinary names the files that are given in mistake for a config.
func refuseBinary(r *bufio.Reader) error {
	head, err := r.Peek(inputfile.HeadBytes)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case bytes.HasPrefix(head, []byte(npy.Magic)):
		return inputerr.Errorf("it is a .npy array, not a JSON config: give a torch's settings as JSON or as flags, and Cerenkov gensteps to lockstep cerenkov; in Go, storch.FromGenstep reads a torch genstep")
	}
	return inputfile.RefuseContainer(head)
}

func checkSyntax(data []byte) error {
	switch {
	case len(data) > maxConfigBytes:
		return inputerr.Errorf("the config is larger than %d MiB", maxConfigBytes>>20)
	case len(bytes.TrimSpace(data)) == 0:
		return inputerr.Errorf("the config is empty")
	}
	syntax, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage)))
	if !broken {
		return nil
	}
	before := data[:max(syntax.Offset-1, 0)]
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return inputerr.Errorf("line %d, column %d: broken JSON: %w", bytes.Count(before, []byte("\n"))+1, column, syntax)
}

// members lists a valid JSON object in order, with its keys in lower case.
func members(object []byte) (list []Setting, err error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return nil, errors.New("must be a JSON object")
	}
	seen := map[string]string{}
	for decoder.More() {
		token, _ := decoder.Token()
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		key := strings.ToLower(strings.TrimSpace(fmt.Sprint(token)))
		if earlier, twice := seen[key]; twice && earlier != string(value) && (key == "torch" || nearestKey(key) == key) {
			return nil, fmt.Errorf("gives %q twice, with different values", key)
		}
		seen[key] = string(value)
		list = append(list, Setting{key, string(value)})
	}
	return list, nil
}

func (c *Config) readTorch(object []byte) error {
	settings, err := members(object)
	if err != nil {
		return inputerr.Errorf("torch %w", err)
	}
	for _, s := range settings {
		if strings.HasPrefix(s.Value, `"`) {
			_ = json.Unmarshal([]byte(s.Value), &s.Value) // it is a valid string
		}
		if err := c.Set(s.Key, s.Value); errors.Is(err, errUnknownKey) {
			c.warnings = append(c.warnings, fmt.Sprintf("torch: the unknown key %.40q is ignored: the nearest is %q", s.Key, nearestKey(s.Key)))
		} else if err != nil {
			return fmt.Errorf("torch.%w", err)
		}
	}
	return nil
}
