package programs

import "context"

func setUpGa(t *trial) {
	targetLength := t.size("targetLength", 150, 8_000, 4_000_000)
	queryLength := t.size("queryLength", 30, 250, 1000)
	window := t.size("window", 11, 11, 11)
	threshold := t.size("threshold", 2, 2, 2)

	base := func() uint8 { return "ACGT"[t.IntN(4)] }
	target := values(targetLength, base)
	query := values(queryLength, base)
	// Chance gives few matches, so the target also gets pieces of the query, each with one base drawn anew.
	const pieceLength, spacing = 16, 500
	for at := 20; at+pieceLength <= targetLength; at += spacing {
		piece := target[at:][:pieceLength]
		copy(piece, query[t.IntN(queryLength-pieceLength+1):])
		piece[t.IntN(pieceLength)] = base()
	}
	flags := make([]uint8, targetLength-window+1)

	a := gaArgs{
		Target:    in(t, "target", target),
		Query:     in(t, "query", query),
		Flags:     out(t, "flags", flags, 0),
		Window:    window,
		Threshold: threshold,
	}
	t.run = func(ctx context.Context) error { return gaRun(ctx, t.dev, a) }
	t.plain = func() {
		for position := range flags {
			flags[position] = gaPlainFlag(target[position:][:window], query, threshold)
		}
	}
}

func gaPlainFlag(window, query []uint8, threshold int) uint8 {
	for ; len(query) >= len(window); query = query[1:] {
		mismatches := 0
		for k, base := range window {
			if base != query[k] {
				mismatches++
			}
		}
		if mismatches < threshold {
			return 1
		}
	}
	return 0
}
