package main

import (
	"github.com/mmcloughlin/avo/operand"
)

// xorwowWords draws count words in each lane from the states in the arguments.
func xorwowWords(k *kernel, count int, use func(words []*vec), group int) {
	var cells [6]cell // v0 to v4, then d
	var s [6]*vec
	for i := range cells {
		cells[i] = cell{k, k.field("words", 64*i)}
		s[i] = cells[i].get()
	}
	for range count / group {
		words := make([]*vec, group)
		for i := range words {
			t := s[0].xor(s[0].shr(2))
			s = [6]*vec{s[1], s[2], s[3], s[4], xor3(s[4].shl(4), s[4], t.xor(t.plus(t))), s[5].plus(k.u32(362437))}
			words[i] = s[4].plus(s[5])
		}
		use(words)
	}
	for i, c := range cells {
		c.set(s[i])
	}
}

func xorwowRoutines() []routine {
	rows := func(k *kernel) {
		k.loop(operand.U32(64), func() {
			var squares [][]*vec
			xorwowWords(k, 16, func(words []*vec) { squares = append(squares, transpose(words)) }, k.lanes)
			// Each cache line is written at one go: rows a power of two apart soon evict each other.
			for lane := range k.lanes {
				var line []*vec
				for _, square := range squares {
					line = append(line, square[lane])
				}
				k.effect(func(in []operand.Op) {
					k.asm("IMUL3Q", operand.U8(lane), wordReg, scratchReg)
					to := operand.Mem{Base: dstReg, Index: scratchReg, Scale: 1}
					for i, part := range in {
						k.asm("VMOVUPS", part, to.Offset(i*k.bytes()))
					}
					k.asm("ADDQ", k.field("ahead", 0), scratchReg)
					k.asm("PREFETCHT1", to)
				}, line...)
			}
		})
	}
	columns := func(width int) func(*kernel) {
		return func(k *kernel) {
			k.loop(wordReg, func() {
				xorwowWords(k, width, func(words []*vec) {
					if width == 2 {
						words = []*vec{zipLow(words[0], words[1]), zipHigh(words[0], words[1])}
					}
					for i, w := range words {
						k.dst(i).set(w)
					}
				}, width)
			})
		}
	}
	return []routine{
		{"rowWords", "writes 16n words of each lane to its own row, pitch bytes apart.", "laneStates", "uint32", "pitch", rows},
		{"columnWords", "writes n rows, pitch bytes apart, of one word from each lane.", "laneStates", "uint32", "pitch", columns(1)},
		{"columnPairs", "is columnWords with two words from each lane, in the order of pairLane.", "laneStates", "uint32", "pitch", columns(2)},
	}
}
