package sheet

import (
	"context"
	"fmt"
	"image/color"
	"io"
	"path/filepath"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/lockstep/lockstep/internal/dataset"
	"github.com/lockstep/lockstep/sphoton"
)

const width, height, titleHeight = 13 * vg.Inch, 6.5 * vg.Inch, 0.45 * vg.Inch

// Blue and orange, which stay apart for colour-blind readers.
var colours = [2]color.NRGBA{{0, 114, 178, 255}, {213, 94, 0, 255}}

// Draw writes the sheet of one or two files, as SVG or else as PNG.
func Draw(ctx context.Context, w io.Writer, svg bool, files ...*dataset.File) error {
	all, spans, err := summarise(ctx, files)
	if err != nil {
		return err
	}
	position := func(axis int) quantity {
		return quantity{"xyz"[axis:axis+1] + " (mm)", func(p *sphoton.Photon) float64 { return float64(p.Pos[axis]) }}
	}
	direction := func(axis int) quantity {
		return quantity{"direction " + "xyz"[axis:axis+1], func(p *sphoton.Photon) float64 { return float64(p.Mom[axis]) }}
	}
	panels := make([][]*plot.Plot, 2)
	for _, axes := range [][2]quantity{{position(0), position(1)}, {position(0), position(2)}, {position(1), position(2)}, {direction(0), direction(1)}} {
		panels[0] = append(panels[0], scatter(all, axes))
	}
	for i, s := range spans {
		panels[1] = append(panels[1], histogram(all, i, s))
	}

	var canvas vg.CanvasWriterTo = vgsvg.New(width, height)
	if !svg {
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(110))}
	}
	page := draw.New(canvas)
	page.FillPolygon(color.White, []vg.Point{{}, {X: width}, {X: width, Y: height}, {Y: height}})
	drawTitle(page, all)
	const pad = 0.2 * vg.Inch
	tiles := draw.Tiles{Rows: 2, Cols: 4, PadX: pad, PadY: pad, PadLeft: pad, PadRight: pad, PadBottom: pad / 2, PadTop: titleHeight}
	for row := range panels {
		for column, p := range panels[row] {
			labelAxis(&p.X)
			labelAxis(&p.Y)
			p.Draw(tiles.At(page, column, row))
		}
	}
	_, err = canvas.WriteTo(w)
	return err
}

func drawTitle(page draw.Canvas, all []*summary) {
	at := vg.Point{X: 0.3 * vg.Inch, Y: height - 0.3*vg.Inch}
	for i, s := range all {
		name := filepath.Base(s.path)
		if len(all) == 2 && name == filepath.Base(all[1-i].path) {
			name = s.path
		}
		// A control character would make the SVG invalid.
		name = strings.Map(func(c rune) rune {
			if unicode.IsPrint(c) {
				return c
			}
			return '?'
		}, name)
		title := fmt.Sprintf("%s: %d photons", name, s.sample.Seen)
		if s.sample.Seen > points {
			title += fmt.Sprintf(" (%d shown as dots)", points)
		}
		if s.nonFinite > 0 {
			title += fmt.Sprintf(", and %d with NaN or Inf left out", s.nonFinite)
		}
		style := text.Style{Color: colours[i], Font: font.From(plot.DefaultFont, 13), Handler: plot.DefaultTextHandler}
		page.FillText(style, at, title)
		at.X += style.Width(title) + 0.5*vg.Inch
	}
}

func newPanel(x, y string) *plot.Plot {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = x, y
	return p
}

// scatter gives both axes one scale, so that a circle looks round.
func scatter(all []*summary, axes [2]quantity) *plot.Plot {
	p := newPanel(axes[0].label, axes[1].label)
	var x, y span
	for i, s := range all {
		dots := make(plotter.XYs, len(s.sample.Sample))
		for k := range dots {
			dots[k] = plotter.XY{X: axes[0].of(&s.sample.Sample[k]), Y: axes[1].of(&s.sample.Sample[k])}
			x.add(dots[k].X)
			y.add(dots[k].Y)
		}
		faint := colours[i]
		faint.A = 110
		p.Add(&plotter.Scatter{XYs: dots, GlyphStyle: draw.GlyphStyle{Color: faint, Radius: 1.2, Shape: draw.CircleGlyph{}}})
	}
	if x.isConstant() && y.isConstant() {
		x, y = x.opened(), y.opened()
	}
	half := 0.52 * max(x.high-x.low, y.high-y.low)
	p.X.Min, p.X.Max = (x.low+x.high)/2-half, (x.low+x.high)/2+half
	p.Y.Min, p.Y.Max = (y.low+y.high)/2-half, (y.low+y.high)/2+half
	return p
}

func histogram(all []*summary, index int, over span) *plot.Plot {
	p := newPanel(histogrammed[index].label, "% of photons in each bin")
	step := (over.high - over.low) / bins
	for i, s := range all {
		outline := plotter.XYs{{X: over.low}}
		for bin, n := range s.counts[index] {
			left, share := over.low+float64(bin)*step, 100*n/float64(s.sample.Seen)
			outline = append(outline, plotter.XY{X: left, Y: share}, plotter.XY{X: left + step, Y: share})
		}
		// The second line is thinner, so that the first shows where they agree.
		style := draw.LineStyle{Color: colours[i], Width: vg.Length(len(all)-i) + 0.2}
		p.Add(&plotter.Line{XYs: append(outline, plotter.XY{X: over.high}), LineStyle: style})
	}
	p.Y.Max *= 1.05
	return p
}
