package programs

import (
	"context"
	"math"
)

func setUpAttentionmerge(t *trial) {
	tokens := t.size("tokens", 5, 256, 3840)
	heads := t.size("heads", 3, 32, 32)
	headSize := t.size("headSize", 20, 128, 128)
	passes := t.size("passes", 1, 16, 40)

	rows := tokens * heads
	element := func() float32 { return float32(t.NormFloat64()) }
	lse := func() float32 { return float32(5 + 2*t.NormFloat64()) }
	prefix, prefixLSE := values(rows*headSize, element), values(rows, lse)
	suffix, suffixLSE := values(rows*headSize, element), values(rows, lse)
	for head := range heads {
		prefixLSE[head] = float32(math.Inf(-1)) // the first token has no prefix
	}
	merged, mergedLSE := make([]float32, rows*headSize), make([]float32, rows)

	a := attentionmergeArgs{
		Prefix:   attentionmergeState{Output: in(t, "prefix", prefix), LSE: in(t, "prefixLSE", prefixLSE)},
		Suffix:   attentionmergeState{Output: in(t, "suffix", suffix), LSE: in(t, "suffixLSE", suffixLSE)},
		Merged:   attentionmergeState{Output: out(t, "merged", merged, 2e-7), LSE: out(t, "mergedLSE", mergedLSE, 1e-7)},
		Tokens:   tokens,
		Heads:    heads,
		HeadSize: headSize,
	}
	t.run = func(ctx context.Context) error { return attentionmergeRun(ctx, t.dev, a, passes) }
	t.plain = func() {
		for range passes {
			for row := range rows {
				lo, hi := row*headSize, (row+1)*headSize
				mergedLSE[row] = attentionmergePlainRow(merged[lo:hi], prefix[lo:hi], suffix[lo:hi], prefixLSE[row], suffixLSE[row])
			}
		}
	}
}

// attentionmergePlainRow merges the outputs of one token and head, and returns their LSE.
func attentionmergePlainRow(merged, prefix, suffix []float32, prefixLSE, suffixLSE float32) float32 {
	greater := max(prefixLSE, suffixLSE)
	prefixWeight := math.Exp(float64(prefixLSE - greater))
	suffixWeight := math.Exp(float64(suffixLSE - greater))
	total := prefixWeight + suffixWeight
	prefixShare := float32(prefixWeight / total)
	suffixShare := float32(suffixWeight / total)
	prefix, suffix = prefix[:len(merged)], suffix[:len(merged)]
	for k := range merged {
		merged[k] = prefixShare*prefix[k] + suffixShare*suffix[k]
	}
	return greater + float32(math.Log(total))
}
