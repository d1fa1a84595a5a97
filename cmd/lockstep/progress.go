package main

import (
	"io"
	"math"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/lockstep/lockstep/internal/count"
)

// progress is a bar, if there is a terminal to show it on, and the line that ends a run.
type progress struct {
	app   *app
	noun  string
	start time.Time
	done  uint64
	bar   *progressbar.ProgressBar
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (a *app) startProgress(total uint64, noun string) *progress {
	p := &progress{app: a, noun: noun, start: time.Now()}
	if !a.quiet && total > 1<<20 && isTerminal(a.stderr) {
		p.bar = progressbar.NewOptions64(int64(min(total, math.MaxInt64)), progressbar.OptionSetWriter(a.stderr),
			progressbar.OptionSetDescription(noun), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	return p
}

// A bar that cannot be drawn is no reason to stop, so its errors are dropped.
func (p *progress) add(n int) {
	p.done += uint64(n)
	if p.bar != nil {
		_ = p.bar.Add(n)
	}
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

func (p *progress) finish(maker string) {
	p.clear()
	p.bar = nil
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
