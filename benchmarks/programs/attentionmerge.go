// The program attentionmerge joins two partial results of attention, one over a prefix of the keys and one over the
// remaining suffix, into the result over all keys. For each token and each head, a result has an output, which is
// a vector of HeadSize floats, and a log-sum-exp, or LSE, which is the logarithm of the sum of e^score over its keys.
// The merged output is the mean of the two, weighted by e^LSE, and the merged LSE is the logarithm of the sum of those
// weights. One of the two parts may have no keys, and its LSE is then −∞.

package programs

import (
	"context"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/kmath"
)

// attentionmergeState is a result of attention, over some of the keys or all.
type attentionmergeState struct {
	Output backend.Buffer[float32] // by token, then head, then element
	LSE    backend.Buffer[float32] // by token, then head
}

type attentionmergeArgs struct {
	Prefix, Suffix, Merged  attentionmergeState
	Tokens, Heads, HeadSize int
}

// attentionmergeElement merges one element of an output. The first element's item also writes the LSE.
//
//lockstep:kernel
func attentionmergeElement(element, head, token int, a *attentionmergeArgs) {
	row := token*a.Heads + head
	prefixLSE := a.Prefix.LSE.Data()[row]
	suffixLSE := a.Suffix.LSE.Data()[row]

	// The weights are taken relative to the greater one, so that neither overflows.
	greater := max(prefixLSE, suffixLSE)
	prefixWeight := kmath.Exp(prefixLSE - greater)
	suffixWeight := kmath.Exp(suffixLSE - greater)
	total := prefixWeight + suffixWeight

	at := row*a.HeadSize + element
	sum := prefixWeight*a.Prefix.Output.Data()[at] + suffixWeight*a.Suffix.Output.Data()[at]
	a.Merged.Output.Data()[at] = sum / total
	if element == 0 {
		a.Merged.LSE.Data()[row] = greater + kmath.Log(total)
	}
}

// attentionmergeRun merges the two results. It repeats that for some passes, as a network would for its layers.
func attentionmergeRun(ctx context.Context, dev backend.Device, a attentionmergeArgs, passes int) error {
	return backend.Queue(ctx, dev, func(ctx context.Context) error {
		for range passes {
			if err := attentionmergeElementKernel.Run(ctx, dev, a.HeadSize, a.Heads, a.Tokens, a); err != nil {
				return err
			}
		}
		return nil
	})
}
