package main

import (
	"io"
	"math"
	"os"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/lockstep/lockstep/internal/files/count"
)

// progress is a bar, if there is a terminal to show it on, and the line that ends a run.
type progress struct {
	app    *app
	noun   string
	start  time.Time
	done   uint64
	screen *mpb.Progress
	bar    *mpb.Bar // nil if none is shown
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (a *app) startProgress(total uint64, noun string) *progress {
	p := &progress{app: a, noun: noun, start: time.Now()}
	if !a.quiet && total > 1<<20 && isTerminal(a.stderr) {
		p.screen = mpb.New(mpb.WithOutput(a.stderr), mpb.WithWidth(40))
		p.bar = p.screen.AddBar(int64(min(total, math.MaxInt64)), mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.Name(noun), decor.Percentage(decor.WCSyncSpace)),
			mpb.AppendDecorators(decor.AverageETA(decor.ET_STYLE_GO), decor.Name(" left")))
	}
	return p
}

func (p *progress) add(n int) {
	p.done += uint64(n)
	if p.bar != nil {
		p.bar.IncrBy(n)
	}
}

// clear takes the bar off the screen for good.
func (p *progress) clear() {
	if p.bar != nil {
		p.bar.Abort(true)
		p.screen.Wait()
		p.bar = nil
	}
}

func (p *progress) finish(maker string) {
	p.clear()
	seconds := max(time.Since(p.start), 1).Seconds()
	p.app.note("%d %s %s in %.3g s: %s", p.done, p.noun, maker, seconds, rate(float64(p.done)/seconds, p.noun))
}

// rate is "51.2 G photons/s".
func rate(perSecond float64, noun string) string {
	number := count.Scaled(perSecond)
	if number[len(number)-1] != ' ' {
		number += " "
	}
	return number + noun + "/s"
}
