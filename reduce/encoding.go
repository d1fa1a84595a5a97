package reduce

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"math/big"

	"github.com/lockstep/lockstep/internal/files/text"
	"github.com/lockstep/lockstep/internal/inputerr"
)

const (
	magic         = "LKSTPSUM"
	magicInBase64 = "TEtTVFBTVU"
	formatVersion = 1
	checksumBytes = 4
)

// stored is the binary form, in big-endian order. docs/formats.md describes it.
type stored struct {
	Magic      [len(magic)]byte
	Version    uint8
	Infinities infinities
	Negative   uint8
	Count      uint64
	Magnitude  [271]byte // in units of the least subnormal; enough for 2^64 of the greatest float
	Checksum   uint32
}

// storedShift takes our unit, which is half the least subnormal, to that of the binary form.
const storedShift = 1

func checksumOf(data []byte) uint32 { return crc32.ChecksumIEEE(data[:len(data)-checksumBytes]) }

// MarshalBinary gives 294 bytes, which every later release will read. The same
// values give the same bytes, on any device and in any order.
func (a Accumulator) MarshalBinary() ([]byte, error) {
	s := stored{Magic: [len(magic)]byte([]byte(magic)), Version: formatVersion, Infinities: a.infinities, Count: a.count}
	if a.negative {
		s.Negative = 1
	}
	new(big.Int).Rsh(a.finitePart(), storedShift).FillBytes(s.Magnitude[:])
	data, err := binary.Append(nil, binary.BigEndian, &s)
	if err != nil {
		return nil, err
	}
	binary.BigEndian.PutUint32(data[len(data)-checksumBytes:], checksumOf(data))
	return data, nil
}

// UnmarshalBinary replaces a with what MarshalBinary gave. After an error, a is as it was.
func (a *Accumulator) UnmarshalBinary(data []byte) error {
	var s stored
	rest, ours := bytes.CutPrefix(data, []byte(magic))
	switch {
	case len(data) == 0:
		return inputerr.Errorf("accumulator: the data is empty")
	case bytes.HasPrefix(data, []byte(magicInBase64)):
		return inputerr.Errorf("accumulator: the data is the text form, which UnmarshalText reads")
	case !ours:
		return inputerr.Errorf("accumulator: the data starts with %.8q, not %q", data, magic)
	case len(rest) > 0 && rest[0] != formatVersion:
		return inputerr.Errorf("accumulator: its version is %d, and this release of lockstep reads %d", rest[0], formatVersion)
	case len(data) != binary.Size(&s):
		return inputerr.Errorf("accumulator: it has %d bytes, not %d", len(data), binary.Size(&s))
	}
	if _, err := binary.Decode(data, binary.BigEndian, &s); err != nil {
		return err
	}
	if s.Checksum != checksumOf(data) {
		return inputerr.Errorf("accumulator: its checksum does not match, so it is damaged")
	}
	decoded, err := s.accumulator()
	if err == nil {
		*a = decoded
	}
	return err
}

// accumulator refuses a state that no values lead to.
func (s *stored) accumulator() (Accumulator, error) {
	units := new(big.Int).SetBytes(s.Magnitude[:])
	units.Lsh(units, storedShift)
	switch {
	case s.Infinities > bothInfinities:
		return Accumulator{}, inputerr.Errorf("accumulator: its infinities are %d, not 0 to %d", s.Infinities, bothInfinities)
	case s.Infinities != 0 && (units.Sign() != 0 || s.Count == 0):
		return Accumulator{}, inputerr.Errorf("accumulator: it has infinities, so its magnitude must be 0 and its count not")
	case int(s.Negative) > units.Sign():
		return Accumulator{}, inputerr.Errorf("accumulator: its sign is %d, but must be 0, or 1 before a magnitude that is not 0", s.Negative)
	case units.Cmp(greatestUnits(s.Count)) > 0:
		return Accumulator{}, inputerr.Errorf("accumulator: its magnitude is more than %d values can add up to", s.Count)
	}
	if s.Negative == 1 {
		units.Neg(units)
	}
	return newAccumulator(units, s.Infinities, s.Count), nil
}

func greatestUnits(count uint64) *big.Int {
	var d digits
	d.addFloat(math.MaxFloat64)
	greatest := d.units()
	return greatest.Mul(greatest, new(big.Int).SetUint64(count))
}

// MarshalText gives the binary form in base64, for JSON or a line of a log.
func (a Accumulator) MarshalText() ([]byte, error) {
	data, err := a.MarshalBinary()
	return base64.StdEncoding.AppendEncode(nil, data), err
}

// UnmarshalText reads what MarshalText gave, however it has been wrapped or indented.
func (a *Accumulator) UnmarshalText(saved []byte) error {
	if bytes.HasPrefix(saved, []byte(magic)) {
		return inputerr.Errorf("accumulator: the data is the binary form, which UnmarshalBinary reads")
	}
	decoded, textErr := io.ReadAll(text.Decode(bytes.NewReader(saved)))
	data, base64Err := base64.StdEncoding.AppendDecode(nil, bytes.Join(bytes.Fields(decoded), nil))
	if err := cmp.Or(textErr, base64Err); err != nil {
		return inputerr.Errorf("accumulator: %w", err)
	}
	return a.UnmarshalBinary(data)
}
