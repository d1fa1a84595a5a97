package suite

import "slices"

func setUpSearch(t *trial) {
	sorted, keys := values(t.size(100, 100_000, 1_000_000), t.Float32), values(t.size(100, 1<<16, 1<<23), t.Float32)
	slices.Sort(sorted)
	places := make([]int, len(keys))
	use(t, searchKernel, len(keys), searchArgs{in(t, sorted), in(t, keys), out(t, places)})
	t.plain = func(first, end int) {
		for i := first; i < end; i++ {
			lo, hi := 0, len(sorted)
			for lo < hi {
				if mid := (lo + hi) / 2; sorted[mid] < keys[i] {
					lo = mid + 1
				} else {
					hi = mid
				}
			}
			places[i] = lo
		}
	}
}

func (t *trial) base() byte { return "ACGT"[t.Uint32()%4] }

func setUpMatch(t *trial) {
	text := values(t.size(300, 1<<20, 1<<25), t.base)
	pattern, found := slices.Clone(text[len(text)-12:]), make([]bool, len(text))
	use(t, matchKernel, len(text), matchArgs{in(t, text), in(t, pattern), out(t, found)})
	t.plain = func(lo, hi int) {
		for i := lo; i < hi; i++ {
			found[i] = true
			for k, letter := range pattern {
				if i+k >= len(text) || text[i+k] != letter {
					found[i] = false
					break
				}
			}
		}
	}
}

func setUpEdits(t *trial) {
	n := t.size(40, 4000, 1<<20)
	words, query, distances := values(n*wordLetters, t.base), values(30, t.base), make([]int32, n)
	use(t, editsKernel, n, editsArgs{in(t, words), in(t, query), out(t, distances)})
	t.plain = func(lo, hi int) {
		for i := lo; i < hi; i++ {
			distances[i] = levenshtein(query, words[i*wordLetters:(i+1)*wordLetters])
		}
	}
}
