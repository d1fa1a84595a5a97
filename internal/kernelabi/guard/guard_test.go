package guard

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
)

// draw gives an interval and a number in it, often at an edge of either.
func draw(rng *rand.Rand) (interval, int64) {
	number := func() int64 {
		near := []int64{0, 0, 0, 0, 0, 0, 1 << 31, -1 << 31, 1 << 61, -1 << 61, math.MaxInt64, int64(rng.Uint64()) >> rng.IntN(64)}
		return near[rng.IntN(len(near))] + rng.Int64N(41) - 12
	}
	n := number()
	x := point(n)
	for range rng.IntN(3) {
		x = union(x, point(number()))
	}
	return x, n
}

func TestEachIntervalHoldsEveryResult(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 300_000 {
		x, a := draw(rng)
		y, b := draw(rng)
		z, _ := draw(rng)
		results := map[Op]int64{Add: a + b, Sub: a - b, Mul: a * b, Min: min(a, b), Max: max(a, b), And: a & b, Or: a | b, Given: a}
		if rng.IntN(2) == 0 {
			results[Or] = a ^ b
		}
		if b != 0 {
			results[Div], results[Rem] = a/b, a%b
		}
		if y == point(b) && 0 <= b && b < 64 {
			results[Shr] = a >> b
		}
		gap := rng.Int64N(2)
		isApart := gap == 0 || a != b
		for op, isMet := range map[Op]bool{
			AtMost: a <= b && isApart, AtLeast: a >= b && isApart, AtMostU: uint64(a) <= uint64(b) && isApart, AtLeastU: uint64(a) >= uint64(b) && isApart,
			Except: a != b, Intersect: a == b,
			WithQuotient: b != 0 && point(a/b).isWithin(z), WithRemainder: b != 0 && point(a%b).isWithin(z),
		} {
			if isMet {
				results[op] = a
			}
		}
		for op, result := range results {
			if got := (&Step{Op: op, Numbers: []int64{gap}}).compute(x, y, z); !point(result).isWithin(got) {
				t.Fatalf("%s of %v, %v and %v is %v, but %d and %d give %d", op, x, y, z, got, a, b, result)
			}
		}
	}
}

func TestAnEvaluatorThatRemembersAgreesWithANewOne(t *testing.T) {
	p := ParseOrNever("0 items\n1 argument 0 1\n2 argument 1 1\n3 add #0 #1\n4 inside #3 #2\n5 argument 2 1\n6 reciprocal #5 8\n7 mul #5 #1\n8 inside #7 #2")
	rng, remembering := rand.New(rand.NewPCG(1, 2)), NewEvaluator(p)
	var inputs [4]byte
	held := 0
	for range 10_000 {
		inputs[rng.IntN(len(inputs))] = byte(rng.IntN(12))
		var got, want [16]byte
		copy(got[:], inputs[:])
		copy(want[:], inputs[:])
		holds := NewEvaluator(p).Holds(want[:], 0, 1+int(inputs[3]))
		if remembering.Holds(got[:], 0, 1+int(inputs[3])) != holds || got != want {
			t.Fatalf("for %v it gives %v, and a new one %v and %v", inputs, got, holds, want)
		}
		if holds {
			held++
		}
	}
	if held < 100 {
		t.Errorf("it held only %d times", held)
	}
}

func TestAReciprocalDividesExactly(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		d := min(max(int64(1)<<rng.IntN(32)+rng.Int64N(3)-1, 1), MaxSmall)
		if rng.IntN(2) == 0 {
			d = 1 + rng.Int64N(MaxSmall)>>rng.IntN(31)
		}
		var cell [ReciprocalBytes]byte
		writeReciprocal(cell[:], uint64(d))
		if got := Divisor(cell[:]); int64(got) != d {
			t.Fatalf("the reciprocal of %d is taken for that of %d", d, got)
		}
		last := math.MaxInt32 / d * d
		for _, n := range []int64{0, d - 1, d, last - 1, last, math.MaxInt32, rng.Int64N(1 << 31)} {
			if q := 2 * uint64(n) * uint64(binary.LittleEndian.Uint32(cell[:])) >> 32 >> cell[4]; int64(q) != n/d {
				t.Fatalf("%d / %d gives %d", n, d, q)
			}
		}
	}
}

func TestAGuardHoldsOnlyForItemsInRange(t *testing.T) {
	p := ParseOrNever("0 items\n1 between 1 1\n2 add #0 #1\n3 argument 8 8\n4 inside #2 #3\n")
	if again := ParseOrNever(p.String()); len(p) != 5 || !reflect.DeepEqual(again, p) {
		t.Fatal(again)
	}
	args := binary.LittleEndian.AppendUint64(make([]byte, 8), 10)
	if e := NewEvaluator(p); !e.Holds(args, 0, 9) || e.Holds(args, 0, 10) {
		t.Error("X[i+1] is in range for 9 items of 10, and no more")
	}
}
