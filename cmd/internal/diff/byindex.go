package diff

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/dataset"
	"github.com/lockstep/lockstep/internal/inputerr"
	"github.com/lockstep/lockstep/internal/memory/hostmem"
)

// indexPasses is how often each file may be read, to match photons by their index.
const indexPasses = 2

var errUnordered = errors.New("the indices do not rise")

// matcher looks for each photon of the shorter file, the part, in the longer one, the whole.
type matcher struct {
	*comparison
	part, whole int // sides

	// Matches that differ wait here, until they fill a block.
	ids     []uint64
	photons [2][]byte
}

// byIndex takes constant memory if both files are in order, as Opticks saves them. Otherwise it holds the part.
func (p *pair) byIndex(ctx context.Context) (*comparison, error) {
	m := &matcher{comparison: p.newComparison(), part: 0, whole: 1}
	if a, b := p.files[0], p.files[1]; b.Shape[0] < a.Shape[0] || b.Shape[0] == a.Shape[0] && b.DropsPhotons() && !a.DropsPhotons() {
		m.part, m.whole = 1, 0
	}
	err := m.inOrder(ctx)
	if errors.Is(err, errUnordered) {
		m = &matcher{comparison: p.newComparison(), part: m.part, whole: m.whole}
		err = m.inAnyOrder(ctx)
	}
	if err != nil {
		return nil, err
	}
	m.compareWaiting()
	if m.Items == 0 {
		m.doubt = p.files[m.part].Label() + " holds no photons, so nothing was compared"
	}
	return m.comparison, nil
}

// cursor goes through one file's photons.
type cursor struct {
	next  func() ([]byte, error, bool)
	stop  func()
	size  int
	block []byte

	photon []byte // nil at the end
	id     uint64
	rises  bool // so far
}

func (m *matcher) open(ctx context.Context, side int) *cursor {
	c := &cursor{size: m.types[side].Size, rises: true}
	c.next, c.stop = iter.Pull2(m.blocks(ctx, side))
	return c
}

func (c *cursor) advance() (err error) {
	if len(c.block) == 0 {
		c.block, err, _ = c.next()
	}
	if err != nil || len(c.block) == 0 {
		c.photon = nil
		return err
	}
	id := dataset.PhotonID(c.block[:c.size])
	c.rises = c.rises && (c.photon == nil || id > c.id)
	c.photon, c.block, c.id = c.block[:c.size], c.block[c.size:], id
	return nil
}

func (m *matcher) inOrder(ctx context.Context) error {
	part, whole := m.open(ctx, m.part), m.open(ctx, m.whole)
	defer part.stop()
	defer whole.stop()
	err := cmp.Or(part.advance(), whole.advance())
	for err == nil && (part.photon != nil || whole.photon != nil) {
		switch {
		case !part.rises || !whole.rises:
			return errUnordered
		case part.photon == nil || whole.photon != nil && whole.id < part.id:
			m.Unused++
			err = whole.advance()
		case whole.photon == nil || part.id < whole.id:
			m.noteMissing(part.id)
			err = part.advance()
		default:
			m.compareMatch(part.id, part.photon, whole.photon)
			err = cmp.Or(part.advance(), whole.advance())
		}
	}
	return err
}

// held is a photon of the part.
type held struct {
	id      uint64
	row     int
	matched bool
}

func (m *matcher) inAnyOrder(ctx context.Context) error {
	list, data, err := m.holdPart(ctx)
	if err != nil {
		return err
	}
	whole := m.open(ctx, m.whole)
	defer whole.stop()
	for err = whole.advance(); whole.photon != nil; err = whole.advance() {
		i, found := slices.BinarySearchFunc(list, whole.id, func(h held, id uint64) int { return cmp.Compare(h.id, id) })
		switch {
		case !found:
			m.Unused++
		case list[i].matched:
			return m.repeated(m.whole, whole.id)
		default:
			list[i].matched = true
			m.compareMatch(whole.id, m.item(m.part, data, list[i].row), whole.photon)
		}
	}
	for _, h := range list {
		if !h.matched {
			m.noteMissing(h.id)
		}
	}
	return err
}

// holdPart gives the part's photons, and a list of them in the order of their ids.
func (m *matcher) holdPart(ctx context.Context) (list []held, data []byte, err error) {
	file := m.files[m.part]
	data, dataErr := hostmem.Make[byte](file.Shape[0] * uint64(m.types[m.part].Size))
	list, listErr := hostmem.Make[held](file.Shape[0])
	if err := cmp.Or(dataErr, listErr); err != nil {
		return nil, nil, fmt.Errorf("%s: photons that are not in the order of their indices must fit in memory: %w", file.Path, err)
	}
	list, data = list[:0], data[:0]
	part := m.open(ctx, m.part)
	defer part.stop()
	for err = part.advance(); part.photon != nil; err = part.advance() {
		list, data = append(list, held{id: part.id, row: len(list)}), append(data, part.photon...)
	}
	slices.SortFunc(list, func(a, b held) int { return cmp.Compare(a.id, b.id) })
	for i := 1; i < len(list) && err == nil; i++ {
		if list[i].id == list[i-1].id {
			err = m.repeated(m.part, list[i].id)
		}
	}
	return list, data, err
}

func (m *matcher) repeated(side int, id uint64) error {
	return inputerr.Errorf("%s: index: %d occurs more than once, so photons cannot be matched by it; only those of one event have an index each", m.files[side].Path, id)
}

func (m *matcher) compareMatch(id uint64, ofPart, ofWhole []byte) {
	m.Items++
	if m.isAlike && bytes.Equal(ofPart, ofWhole) {
		return
	}
	const blockPhotons = 1024
	m.ids = append(m.ids, id)
	m.photons[m.part] = append(m.photons[m.part], ofPart...)
	m.photons[m.whole] = append(m.photons[m.whole], ofWhole...)
	if len(m.ids) == blockPhotons {
		m.compareWaiting()
	}
}

func (m *matcher) compareWaiting() {
	m.compareBlock(blockPair{m.photons[0], m.photons[1], func(row int) uint64 { return m.ids[row] }})
	m.ids, m.photons[0], m.photons[1] = m.ids[:0], m.photons[0][:0], m.photons[1][:0]
}

func (m *matcher) noteMissing(id uint64) {
	if m.Missing == nil {
		m.Missing = &Missing{Of: m.files[m.part].Path, From: m.files[m.whole].Path, First: id}
	}
	m.Missing.Count++
	m.Items++
	m.Failed++
}
