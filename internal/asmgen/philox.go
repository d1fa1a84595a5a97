package main

// counter is a Philox counter in the even lanes. The odd lanes hold junk, which
// lets a 64-bit product stay where the multiplier leaves it.
type counter [4]*vec

// philoxRounds interleaves the counters, to hide the multiplier's latency.
func philoxRounds(k *kernel, counters []counter) {
	for round := range uint32(10) {
		k0, k1 := k.arg("Seed", 0).plus(k.u32(round*0x9E3779B9)), k.arg("Seed", 1).plus(k.u32(round*0xBB67AE85))
		for i, c := range counters {
			q := c[2].timesWide(k.u32(0xCD9E8D57))
			c0 := xor3(q.swapPairs(), c[1], k0)
			p := c[0].timesWide(k.u32(0xD2511F53))
			counters[i] = counter{c0, q, xor3(p.swapPairs(), c[3], k1), p}
		}
	}
}

// philoxBlock gives every lane its own block.
func philoxBlock(k *kernel, c counter) (words [4]*vec) {
	halves := []counter{c, {c[0].swapPairs(), c[1].swapPairs(), c[2].swapPairs(), c[3].swapPairs()}}
	philoxRounds(k, halves)
	evenLanes := k.perLane(func(lane int) int { return lane%2 - 1 })
	for i := range words {
		words[i] = evenLanes.choose(halves[0][i], halves[1][i].swapPairs())
	}
	return words
}

// u64 is a 64-bit number in each lane.
type u64 struct{ lo, hi *vec }

func (a u64) plus(b *vec) u64 {
	lo := a.lo.plus(b)
	return u64{lo, a.hi.minus(b.uintGreater(lo))}
}

// photonWords gives n words, at most 4, of each photon's stream, from word Offset + position.
func photonWords(k *kernel, id u64, position *vec, n int) []*vec {
	offset := u64{k.arg("Offset", 0), k.arg("Offset", 1)}
	position = position.plus(offset.lo.and(k.u32(3)))
	block := u64{offset.lo.shr(2).or(offset.hi.shl(30)), offset.hi.shr(2)}.plus(position.shr(2))
	first := philoxBlock(k, counter{block.lo, block.hi, id.lo, id.hi})

	spill := make([]cell, n-1)
	for i := range spill {
		spill[i] = cell{k, k.newSlot()} // read but not chosen unless it is set below
	}
	k.ifAny(position.and(k.u32(3)).intGreater(k.u32(uint32(4-n))), func() {
		next := block.plus(k.u32(1))
		second := philoxBlock(k, counter{next.lo, next.hi, id.lo, id.hi})
		for i, c := range spill {
			c.set(second[i])
		}
	})
	words := first[:]
	for _, c := range spill {
		words = append(words, c.get())
	}
	for bit := 1; bit >= 0; bit-- {
		shift, mask := 1<<bit, position.bit(bit)
		for i := range len(words) - shift {
			words[i] = mask.choose(words[i+shift], words[i])
		}
		words = words[:len(words)-shift]
	}
	return words
}

// philoxChains is the number of counters in flight; blocksPerTurn in package philox follows it.
func philoxChains(k *kernel) int { return map[int]int{8: 3, 16: 4}[k.lanes] }

func philoxRoutines() []routine {
	counting := func(word int) func(*kernel) {
		return func(k *kernel) {
			chains, perChain := philoxChains(k), k.lanes/2
			// In this order the blocks need no shuffle across quads.
			next := k.variable(k.arg("counter", word).plus(k.perLane(func(lane int) int { return lane/4 + lane%4/2*k.lanes/4 })))
			k.stream(2*chains, func() {
				counters, at := make([]counter, chains), next.get()
				for i := range counters {
					counters[i] = counter{k.arg("counter", 0), k.arg("counter", 1), k.arg("counter", 2), k.arg("counter", 3)}
					counters[i][word], at = at, at.plus(k.u32(uint32(perChain)))
				}
				next.set(at)
				philoxRounds(k, counters)
				for i, c := range counters {
					low, high := evens(c[0], c[1]), evens(c[2], c[3])
					k.dst(2 * i).set(evens(low, high))
					k.dst(2*i + 1).set(odds(low, high))
				}
			})
		}
	}
	return []routine{
		{"blocksAlong", "writes n turns of blocks, counting in word 0 of the counter without carry.", "blockRun", "uint32", "unused", counting(0)},
		{"blocksAcross", "writes n turns of blocks, counting in word 2 of the counter without carry.", "blockRun", "uint32", "unused", counting(2)},
	}
}
