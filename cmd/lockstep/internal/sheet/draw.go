package sheet

import (
	"context"
	"fmt"
	"image/color"
	"io"
	"path/filepath"
	"slices"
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

	"github.com/lockstep/lockstep/cmd/internal/dataset"
)

const width, height, titleHeight = 13 * vg.Inch, 6.5 * vg.Inch, 0.45 * vg.Inch

// Blue and orange, which stay apart for colour-blind readers.
var colours = [2]color.NRGBA{{0, 114, 178, 255}, {213, 94, 0, 255}}

// Draw writes the sheet of one or two files, as SVG or else as PNG. For each, it counts the photons that lie outside any panel.
func Draw(ctx context.Context, w io.Writer, svg bool, files ...*dataset.File) (outside []uint64, err error) {
	all, r, err := summarise(ctx, files)
	if err != nil {
		return nil, err
	}
	var panels [2][columns]*plot.Plot
	for i := range columns {
		panels[0][i], panels[1][i] = scatter(all, i, &r), histogram(all, i, r.histograms[i])
	}
	for _, s := range all {
		outside = append(outside, s.offAny)
	}

	var canvas vg.CanvasWriterTo = vgsvg.New(width, height)
	if !svg {
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(110))}
	}
	page := draw.New(canvas)
	page.FillPolygon(color.White, []vg.Point{{}, {X: width}, {X: width, Y: height}, {Y: height}})
	drawTitle(page, all)
	const pad = 0.2 * vg.Inch
	tiles := draw.Tiles{Rows: 2, Cols: columns, PadX: pad, PadY: pad, PadLeft: pad, PadRight: pad, PadBottom: pad / 2, PadTop: titleHeight}
	for row := range panels {
		for column, p := range panels[row] {
			labelAxis(&p.X)
			labelAxis(&p.Y)
			tile := tiles.At(page, column, row)
			if p.Title.Text != "" { // it goes in the padding, so that the panel keeps its shape
				tile.Max.Y += p.Title.TextStyle.Rectangle(p.Title.Text).Size().Y + p.Title.Padding
			}
			p.Draw(tile)
		}
	}
	_, err = canvas.WriteTo(w)
	return outside, err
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

// newPanel says above itself how many photons of each file lie outside it, if any do.
func newPanel(x, y string, all []*summary, outside func(*summary) uint64) *plot.Plot {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = x, y
	p.BackgroundColor = nil // or it would cut into the title of the sheet
	var counts []string
	for _, s := range all {
		counts = append(counts, fmt.Sprint(outside(s)))
	}
	if slices.ContainsFunc(all, func(s *summary) bool { return outside(s) > 0 }) {
		p.Title.Text = strings.Join(counts, " and ") + " outside"
	}
	p.Title.TextStyle.Font.Size = 10
	return p
}

func scatter(all []*summary, column int, r *ranges) *plot.Plot {
	x, y := scattered[column][0], scattered[column][1]
	p := newPanel(labels[x], labels[y], all, func(s *summary) uint64 { return s.offScatter[column] })
	for i, s := range all {
		var dots plotter.XYs
		for _, v := range s.sample.Sample {
			if r.inScatter(column, &v) {
				dots = append(dots, plotter.XY{X: v[x], Y: v[y]})
			}
		}
		faint := colours[i]
		faint.A = 110
		p.Add(&plotter.Scatter{XYs: dots, GlyphStyle: draw.GlyphStyle{Color: faint, Radius: 1.2, Shape: draw.CircleGlyph{}}})
	}
	p.X.Min, p.X.Max = r.scatters[column][0].low, r.scatters[column][0].high
	p.Y.Min, p.Y.Max = r.scatters[column][1].low, r.scatters[column][1].high
	return p
}

func histogram(all []*summary, column int, over span) *plot.Plot {
	p := newPanel(labels[histogrammed[column]], "% of photons in each bin", all, func(s *summary) uint64 { return s.offHistogram[column] })
	step := over.width() / bins
	for i, s := range all {
		outline := plotter.XYs{{X: over.low}}
		for bin, n := range s.counts[column] {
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
