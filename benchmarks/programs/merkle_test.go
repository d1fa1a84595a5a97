package programs

import (
	"context"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/internal/memory/memview"
	. "github.com/lockstep/lockstep/internal/testsupport/testdev"
)

func setUpMerkle(t *trial) {
	n := t.size("count", 4, 1<<10, 1<<20)
	parameters := merkleDrawParameters(t.Rand)
	t.files["parameters"] = memview.Bytes([]merkleParameters{*parameters})
	leaves := values(n, func() merkleDigest {
		return merkleDigest(values(4, func() uint64 { return t.Uint64N(merklePrime) }))
	})
	root := make([]uint64, 4)

	deviceLeaves := in(t, "leaves", leaves)
	deviceRoot := out(t, "root", root, 0)
	deviceNodes := Must(backend.Alloc[merkleDigest](t.dev, "nodes", n))
	t.own(deviceNodes)
	t.run = func(ctx context.Context) error {
		return merkleRun(ctx, t.dev, parameters, deviceLeaves, deviceNodes, deviceRoot)
	}

	// The hash is ordinary Go with no floats, so plain Go calls the same function.
	nodes := make([]merkleDigest, n)
	t.plain = func() {
		children := leaves
		for len(children) > 1 {
			parents := nodes[len(children)/2 : len(children)]
			for i := range parents {
				parents[i] = parameters.hash(children[2*i], children[2*i+1])
			}
			children = parents
		}
		copy(root, children[0][:])
	}
}

// merkleDrawParameters makes a Cauchy matrix, 1/(x[i] − y[j]), which is MDS if all the x and y differ.
func merkleDrawParameters(rng *rand.Rand) *merkleParameters {
	element := func() uint64 { return rng.Uint64N(merklePrime) }
	xs, ys := values(merkleWidth, element), values(merkleWidth, element)
	var p merkleParameters
	for i, x := range xs {
		for j, y := range ys {
			difference := new(big.Int).Sub(merkleBig(x), merkleBig(y))
			p.Matrix[i][j] = difference.ModInverse(difference, merkleBig(merklePrime)).Uint64()
		}
	}
	for half := range p.Constants {
		p.Constants[half] = merkleState(values(merkleWidth, element))
	}
	return &p
}

func merkleBig(x uint64) *big.Int { return new(big.Int).SetUint64(x) }

// Plain Go shares the kernel's arithmetic, so that needs a check of its own. The elements are those at which carries begin.
func TestMerkleArithmetic(t *testing.T) {
	prime := merkleBig(merklePrime)
	edges := merkleState{0, 1, 2, 7, 1<<32 - 1, 1 << 32, 1<<32 + 1, 1 << 48, 1 << 63, 0x123456789abcdef1, merklePrime - 2, merklePrime - 1}
	for _, x := range edges {
		for _, y := range edges {
			sum := new(big.Int).Add(merkleBig(x), merkleBig(y))
			if got, want := merkleAdd(x, y), sum.Mod(sum, prime).Uint64(); got != want {
				t.Errorf("%d + %d gives %d, and should give %d", x, y, got, want)
			}
			product := new(big.Int).Mul(merkleBig(x), merkleBig(y))
			if got, want := merkleMul(x, y), product.Mod(product, prime).Uint64(); got != want {
				t.Errorf("%d · %d gives %d, and should give %d", x, y, got, want)
			}
		}
	}
	s := edges
	s.power()
	s.root()
	if s != edges {
		t.Errorf("the roots of the powers of %v are %v", edges, s)
	}
}
