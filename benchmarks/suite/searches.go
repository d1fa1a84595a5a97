package suite

import "github.com/lockstep/lockstep/backend"

type searchArgs struct {
	Sorted, Keys backend.Buffer[float32]
	Places       backend.Buffer[int]
}

// search finds by bisection where a key belongs.
//
//lockstep:kernel
func search(i int, a *searchArgs) {
	sorted, key := a.Sorted.Data(), a.Keys.Data()[i]
	lo, hi := 0, len(sorted)
	for lo < hi {
		if mid := (lo + hi) / 2; sorted[mid] < key {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	a.Places.Data()[i] = lo
}

type matchArgs struct {
	Text, Pattern backend.Buffer[byte]
	Found         backend.Buffer[bool]
}

// match tells whether the pattern starts at a place in the text.
//
//lockstep:kernel
func match(i int, a *matchArgs) {
	text, found := a.Text.Data(), true
	for k, letter := range a.Pattern.Data() {
		if i+k >= len(text) || text[i+k] != letter {
			found = false
			break
		}
	}
	a.Found.Data()[i] = found
}

const wordLetters = 32

type editsArgs struct {
	Words, Query backend.Buffer[byte]
	Distances    backend.Buffer[int32]
}

// edits is Levenshtein's distance from the query to a word.
//
//lockstep:kernel
func edits(i int, a *editsArgs) {
	a.Distances.Data()[i] = levenshtein(a.Query.Data(), a.Words.Data()[i*wordLetters:(i+1)*wordLetters])
}

func levenshtein(query, word []byte) int32 {
	var row [wordLetters + 1]int32
	for j := range row {
		row[j] = int32(j)
	}
	for k, letter := range query {
		diagonal := row[0]
		row[0] = int32(k + 1)
		for j := 1; j <= wordLetters; j++ {
			cost := diagonal
			if word[j-1] != letter {
				cost++
			}
			diagonal = row[j]
			row[j] = min(cost, row[j]+1, row[j-1]+1)
		}
	}
	return row[wordLetters]
}
