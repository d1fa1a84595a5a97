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
