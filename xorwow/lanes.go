package xorwow

import "github.com/lockstep/lockstep/internal/random/randconv"

//go:generate go tool lockstep-gen

// The CPU's kernels, in which each vector lane draws from a stream of its own.

// lineWords fill a cache line.
const lineWords = 16

// linesArgs gives each state a row of Out, and asks for the first Lines lines of each.
type linesArgs struct {
	Out          []uint32
	States       []State
	Pitch, Lines int
	Form         randconv.Form
}

// drawLines leaves each state after its last line.
//
//lockstep:kernel cpu
func drawLines(i int, a *linesArgs) {
	g, row := a.States[i], a.Out[i*a.Pitch:][:a.Lines*lineWords]
	switch a.Form { // so that each is compiled as one piece
	case randconv.Words:
		g.fillLines(row, randconv.Words)
	case randconv.Uniforms:
		g.fillLines(row, randconv.Uniforms)
	case randconv.Normals:
		g.fillLines(row, randconv.Normals)
	case randconv.Uniforms64:
		g.fillLines(row, randconv.Uniforms64)
	}
	a.States[i] = g
}

// fillLines writes each line at one go, since rows a power of two apart soon evict each other.
func (g *State) fillLines(row []uint32, form randconv.Form) {
	for ; len(row) >= lineWords; row = row[lineWords:] {
		var line [lineWords]uint32
		for k := range lineWords / 2 {
			line[2*k], line[2*k+1] = form.OfPair(g.Uint32(), g.Uint32())
		}
		*(*[lineWords]uint32)(row) = line
	}
}

// hostStates is the states of the host order, word by word: the five of the vector, and then d.
// A spare line after each keeps them out of the rounds' cache sets, and of each other's.
type hostStates [6][hostStreams + lineWords]uint32

func (s *hostStates) get(column int) State {
	return State{v: vector{s[0][column], s[1][column], s[2][column], s[3][column], s[4][column]}, d: s[5][column]}
}

func (s *hostStates) set(column int, g *State) {
	s[0][column], s[1][column], s[2][column], s[3][column], s[4][column] = g.v[0], g.v[1], g.v[2], g.v[3], g.v[4]
	s[5][column] = g.d
}

// roundsAtOnce is small because rounds lie a power of two apart, and so share cache sets.
const roundsAtOnce = 4

// columnArgs has one hostStates, and two views of the same rounds: with cells of one word, and of two.
type columnArgs struct {
	States []hostStates
	Words  [][roundsAtOnce][hostStreams]uint32
	Pairs  [][roundsAtOnce][hostStreams][2]uint32
	Form   randconv.Form
}

// drawColumn gives a column its cell in each of the rounds, and moves its state on.
//
//lockstep:kernel cpu
func drawColumn(column int, a *columnArgs) {
	g := a.States[0].get(column)
	words := func(form randconv.Form) {
		out := &a.Words[0]
		for round := 0; round < roundsAtOnce; round += 2 {
			out[round][column], out[round+1][column] = form.OfPair(g.Uint32(), g.Uint32())
		}
	}
	pairs := func(form randconv.Form) {
		out := &a.Pairs[0]
		for round := range roundsAtOnce {
			first, second := form.OfPair(g.Uint32(), g.Uint32())
			out[round][column] = [2]uint32{first, second}
		}
	}
	switch a.Form {
	case randconv.Words:
		words(randconv.Words)
	case randconv.Uniforms:
		words(randconv.Uniforms)
	case randconv.HostNormals:
		pairs(randconv.HostNormals)
	case randconv.Uniforms64:
		pairs(randconv.Uniforms64)
	}
	a.States[0].set(column, &g)
}
