package storch

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/files/count"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// Config builds a Source from Simphony's JSON and from single settings.
type Config struct {
	// Source is the result so far.
	Source Source

	given    map[string]string
	warnings []string
}

// Setting is a key of the config's torch object, and its value as text.
type Setting struct{ Key, Value string }

var defaults = []Setting{
	{"gentype", "TORCH"}, {"trackid", "0"}, {"matline", "0"}, {"numphoton", "100"},
	{"pos", "-10,-30,-90"}, {"time", "0"}, {"mom", "0,0.3,1"}, {"weight", "0"}, {"pol", "1,0,0"}, {"wavelength", "420"},
	{"zenith", "0,1"}, {"azimuth", "0,1"}, {"radius", "15"}, {"distance", "0"}, {"mode", "255"}, {"type", "disc"},
}

// NewConfig starts from Simphony's defaults.
func NewConfig() *Config {
	c := new(Config)
	for _, s := range defaults {
		_, _ = c.Source.set(s.Key, s.Value) // the defaults are valid
	}
	return c
}

// Settings lists every key with its value. Setting them all again gives the same Source.
func (c *Config) Settings() []Setting {
	settings := slices.Clone(defaults)
	for i, s := range settings {
		if value, ok := c.given[s.Key]; ok {
			settings[i].Value = value
		}
	}
	return settings
}

// Set sets one key, such as "radius" to "5" or "pos" to "0,0,10". As in
// Simphony, trackid, matline, weight, pol and mode do not affect the photons.
func (c *Config) Set(key, value string) error {
	key = strings.ToLower(key)
	clean, err := c.Source.set(key, strings.TrimSpace(value))
	if err != nil {
		return inputerr.Errorf("%s: %w", key, err)
	}
	if c.given == nil {
		c.given = map[string]string{}
	}
	c.given[key] = clean
	return nil
}

// Warnings lists what was given but has no effect, and then the Source's own warnings.
func (c *Config) Warnings() []string {
	warnings := slices.Clone(c.warnings)
	if c.given["pos"] != "" && c.Source.Shape.isSphere() && c.Source.Pos != [3]float32{} {
		warnings = append(warnings, fmt.Sprintf("pos: ignored: as in Simphony, a %s is always centred on the origin", c.Source.Shape))
	}
	return append(warnings, c.Source.Warnings()...)
}

var errUnknownKey = errors.New("unknown key")

// set returns the value in a plain form. On an error s is left as it was.
func (s *Source) set(key, value string) (string, error) {
	switch key {
	case "gentype":
		if !strings.EqualFold(value, "TORCH") {
			return "", fmt.Errorf("%.40q is not TORCH", value)
		}
		return "TORCH", nil
	case "type":
		shape, err := ParseShape(value)
		if err == nil {
			s.Shape = shape
		}
		return shape.String(), err
	case "numphoton", "trackid", "matline", "mode":
		n, err := count.Parse(value)
		if err == nil && key == "numphoton" {
			s.NumPhoton = n
		} else if err == nil && n > math.MaxUint32 {
			err = fmt.Errorf("%d does not fit in 32 bits", n)
		}
		return strconv.FormatUint(n, 10), err
	}

	var unused float32
	targets, ok := map[string][]*float32{
		"pos": {&s.Pos[0], &s.Pos[1], &s.Pos[2]}, "mom": {&s.Mom[0], &s.Mom[1], &s.Mom[2]},
		"zenith": {&s.Zenith[0], &s.Zenith[1]}, "azimuth": {&s.Azimuth[0], &s.Azimuth[1]},
		"time": {&s.Time}, "wavelength": {&s.Wavelength}, "radius": {&s.Radius}, "distance": {&s.Distance},
		"weight": {&unused}, "pol": {&unused, &unused, &unused},
	}[key]
	if !ok {
		return "", fmt.Errorf("%w: the nearest is %q", errUnknownKey, nearestKey(key))
	}
	values, clean, err := parseFloats(value, len(targets))
	if err == nil && key == "mom" {
		var unit [3]float32
		unit, err = normalize([3]float32(values))
		values = unit[:]
	}
	for i := 0; err == nil && i < len(targets); i++ {
		*targets[i] = values[i]
	}
	return clean, err
}

// parseFloats reads each number as a float64 and narrows it, as Simphony does.
func parseFloats(text string, want int) (values []float32, clean string, err error) {
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	fields := strings.FieldsFunc(text, func(c rune) bool { return c == ',' || c <= ' ' })
	if len(fields) != want {
		return nil, "", fmt.Errorf("needs %d number(s), but has %d", want, len(fields))
	}
	for _, field := range fields {
		v, err := strconv.ParseFloat(field, 64)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return nil, "", fmt.Errorf("%.40s is not a number", field)
		}
		values = append(values, float32(v))
	}
	return values, strings.Join(fields, ","), checkFloats(values)
}

func nearestKey(key string) string {
	key = key[:min(len(key), 40)]
	return slices.MinFunc(defaults, func(a, b Setting) int { return editDistance(key, a.Key) - editDistance(key, b.Key) }).Key
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
