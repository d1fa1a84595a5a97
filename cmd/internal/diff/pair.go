package diff

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/dataset"
	"github.com/lockstep/lockstep/internal/bitdiff"
	"github.com/lockstep/lockstep/internal/files/npy"
	"github.com/lockstep/lockstep/internal/inputerr"
)

// pair is two arrays, seen as items of the same fields. Whatever comes in twos is by side: 0 for the first array.
type pair struct {
	opts    Options
	files   [2]*dataset.File
	inSet   bool
	photons bool
	// isFortran means that both are read as they are stored, in Fortran order.
	isFortran bool
	// types and shapes are those of the items.
	types  [2]*npy.DType
	shapes [2]npy.Shape
	// mismatch is nil if the two can be compared.
	mismatch *mismatch

	columns []column
	leftOut []string // the names of the other fields
	used    usage
	notes   []string
}

// newPair reads only as much as it takes to tell photons from other numbers.
func newPair(ctx context.Context, files [2]*dataset.File, opts Options, inSet bool) (*pair, error) {
	p := &pair{opts: opts, files: files, inSet: inSet, used: newUsage(&opts)}
	files[0].TakeShape(files[1])
	files[1].TakeShape(files[0])
	arePhotons, err := p.holdsPhotons(ctx)
	if err != nil {
		return nil, err
	}
	p.photons = arePhotons && (!opts.Plain || p.hasText()) // which has no other form
	if !p.photons {
		p.opts.IDs, p.opts.ByIndex = false, false
	}
	if arePhotons || !inSet { // a set's other arrays may have that shape by chance
		if err := p.chooseSteps(); err != nil {
			return nil, err
		}
	}
	if err := p.checkIndices(); err != nil {
		return nil, err
	}
	for side, f := range files {
		p.types[side], p.shapes[side] = f.Type, f.Shape
		if p.photons {
			p.types[side], p.shapes[side] = dataset.PhotonType(f.Type.Fields[0].Kind), f.Shape[:len(f.Shape)-2]
		}
	}
	if err := p.matchColumns(); err != nil {
		return nil, err
	}
	if p.mismatch == nil {
		p.mismatch = p.matchShapes()
	}
	p.skipTransposing()
	return p, nil
}

// skipTransposing leaves arrays in Fortran order where that cannot matter, since reordering a large one takes many passes.
func (p *pair) skipTransposing() {
	if p.photons || p.used.step {
		return
	}
	p.isFortran = p.files[0].IsTransposed() && p.files[1].IsTransposed()
	for _, f := range p.files {
		if f.IsTransposed() && (p.isFortran || p.opts.Stat) {
			f.ReadAsStored()
		}
	}
}

func (p *pair) hasText() bool { return p.files[0].Text || p.files[1].Text }

// holdsPhotons believes either file, since the other may be what has gone wrong.
// If the values do not tell, two lone arrays go by whether an option asks for photons.
func (p *pair) holdsPhotons(ctx context.Context) (bool, error) {
	if !p.files[0].HasPhotonShape() || !p.files[1].HasPhotonShape() {
		return false, nil
	}
	var contents []dataset.Content
	for _, f := range p.files {
		content, err := f.Content(ctx)
		if err != nil || content == dataset.Photons {
			return true, err
		}
		contents = append(contents, content)
	}
	namesField := slices.ContainsFunc(dataset.PhotonType(bitdiff.Float32).Fields, func(f npy.Field) bool {
		return slices.ContainsFunc(p.opts.Ignore, func(name string) bool { return isPhotonField(f.Name, name) })
	})
	isAsked := p.opts.Step != nil || p.opts.usesIndices() || namesField
	return isAsked && !p.inSet && !slices.Contains(contents, dataset.Numbers), nil
}

// chooseSteps takes the step that is given. Without one it asks for it, wherever each step would count as a photon.
// But within a set, which may be the folder of an event, records are compared whole if that needs no count.
func (p *pair) chooseSteps() error {
	dropsEmpty := p.opts.Stat || p.opts.ByIndex
	needsStep := p.photons && (!p.inSet || p.opts.Stat || p.opts.usesIndices())
	for _, f := range p.files {
		steps, hasSteps := f.Steps()
		if !hasSteps {
			continue
		}
		var err error
		switch {
		case p.opts.Step != nil:
			p.used.step = true
			err = f.ChooseStep(*p.opts.Step, dropsEmpty)
		case p.photons && steps == 1:
			err = f.ChooseStep(0, dropsEmpty)
		case needsStep:
			err = f.NeedStep(p.opts.spell("--step"))
		}
		if err != nil {
			return err
		}
	}
	if p.inSet && p.used.step {
		p.notes = append(p.notes, fmt.Sprintf("of photons that have steps, only step %d is compared", *p.opts.Step))
	}
	return nil
}

// checkIndices refuses photons that an option cannot tell apart by their indices.
func (p *pair) checkIndices() error {
	p.used.indices = p.opts.usesIndices()
	for side, f := range p.files {
		switch {
		case !p.opts.usesIndices():
		case f.Text && (p.opts.ByIndex || p.files[1-side].Text):
			return inputerr.Errorf("%s: %s is photon text, which has no index", p.opts.indexOption(), f.Path)
		case len(f.Shape) > 3:
			return inputerr.Errorf("%s: %s is %v, and not (n, 4, 4)", p.opts.indexOption(), f.Path, f.Shape)
		}
	}
	return nil
}

func (p *pair) hasIndices() bool {
	return p.photons && !p.hasText() && len(p.shapes[0]) == 1 && len(p.shapes[1]) == 1
}

func (p *pair) matchShapes() *mismatch {
	a, b := p.files[0], p.files[1]
	switch {
	case p.hasText() && p.photons: // its length is found out as it is read
		return nil
	case !p.hasText() && (p.opts.Stat || p.opts.ByIndex || slices.Equal(a.Shape, b.Shape)):
		return nil
	}
	return &mismatch{detail: fmt.Sprintf("%s is %s and %s is %s", a.Path, describe(a), b.Path, describe(b))}
}

func describe(f *dataset.File) string {
	if f.Text {
		return "photon text"
	}
	return f.Shape.String()
}

func (p *pair) whyNot() excuses {
	noPhotons := "the values of these are not those of photons"
	if p.opts.Plain {
		noPhotons = p.opts.spell("--plain reads these as numbers")
	}
	for _, f := range slices.Backward(p.files[:]) {
		if !f.HasPhotonShape() {
			noPhotons = fmt.Sprintf("%s is %s of %s", f.Path, describe(f), f.Type)
		}
	}
	noName := func(name string) string {
		if !p.types[0].IsStructured() {
			return fmt.Sprintf("only photons have fields, or structured arrays, and %s", noPhotons)
		}
		var known []string
		for _, f := range p.types[0].Fields {
			whole, _, _ := strings.Cut(f.Name, "[")
			if p.photons {
				whole = strings.ToLower(whole)
			}
			known = append(known, dataset.Printable(whole))
		}
		return fmt.Sprintf("%.40q is not a field: use %.400s, or one component, such as pos[2]", name, strings.Join(slices.Compact(known), ", "))
	}
	return excuses{noPhotons, noName}
}

// blocks yields the same numbers of items for either side.
func (p *pair) blocks(ctx context.Context, side int) iter.Seq2[[]byte, error] {
	f := p.files[side]
	items := max(dataset.BlockBytes/max(p.types[0].Size, p.types[1].Size), 1)
	blocks := f.Blocks(ctx, items*p.types[side].Size/f.Type.Size)
	if !p.photons || p.types[side].Size <= p.types[1-side].Size {
		return blocks
	}
	return func(yield func([]byte, error) bool) {
		for block, err := range blocks {
			dataset.RestoreIntegers(block)
			if !yield(block, err) {
				return
			}
		}
	}
}

// item is one of a block.
func (p *pair) item(side int, block []byte, row int) []byte {
	size := p.types[side].Size
	return block[row*size:][:size]
}
