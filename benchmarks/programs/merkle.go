// The root of a Merkle tree, with the Rescue-Prime hash.
//
// An element is a number modulo the prime p = 2^64 − 2^32 + 1, and a digest is four elements.
// The leaves of the tree are digests, and their number is a power of two. Every other node is the hash of its two children.
//
// The hash puts the two digests in a state of 12 elements, permutes that, and keeps the first four.
// The permutation has seven rounds. The first half of a round raises each element to the 7th power, and the second takes its 7th root.
// Each half then multiplies the state by an MDS matrix, one whose square submatrices are all invertible, and adds round constants.

package programs

import (
	"context"
	"math/bits"

	"github.com/lockstep/lockstep/backend"
)

const (
	merklePrime  = 1<<64 - 1<<32 + 1
	merkleWrap   = 1<<32 - 1 // 2^64 modulo the prime
	merkleWidth  = 12
	merkleRounds = 7
)

type (
	merkleDigest [4]uint64
	merkleState  [merkleWidth]uint64
)

type merkleParameters struct {
	Matrix    [merkleWidth]merkleState
	Constants [2 * merkleRounds]merkleState // for each half of a round
}

// merkleAdd gives x + y modulo the prime, as x − (p − y). Both are below the prime.
func merkleAdd(x, y uint64) uint64 {
	sum, borrow := bits.Sub64(x, merklePrime-y, 0)
	return sum - merkleWrap&-borrow
}

// merkleMul gives x·y modulo the prime. In the product, 2^64 counts as 2^32 − 1, and 2^96 as −1.
func merkleMul(x, y uint64) uint64 {
	high, low := bits.Mul64(x, y)
	sum, borrow := bits.Sub64(low, high>>32, 0)
	sum -= merkleWrap & -borrow
	sum, carry := bits.Add64(sum, (high&merkleWrap)*merkleWrap, 0)
	sum += merkleWrap & -carry
	if sum >= merklePrime {
		sum -= merklePrime
	}
	return sum
}

// extend squares each element n times, and multiplies it by that of the factor.
// So it shifts an exponent left by n bits, and adds the factor's exponent.
func (s *merkleState) extend(n int, factor *merkleState) {
	for range n {
		for i, x := range s {
			s[i] = merkleMul(x, x)
		}
	}
	for i, x := range s {
		s[i] = merkleMul(x, factor[i])
	}
}

// power raises each element to the 7th power.
func (s *merkleState) power() {
	x := *s
	s.extend(1, &x)
	s.extend(1, &x)
}

// root takes the 7th root of each element. That is the power of 1/7 modulo p − 1, which in octal is 1111111111 0 6666666666 7.
// The comments give the exponents so far, in octal.
func (s *merkleState) root() {
	x := *s
	s.extend(3, &x) // 11
	twoOnes := *s
	s.extend(6, &twoOnes) // 1111
	fourOnes := *s
	s.extend(12, &fourOnes) // 11111111
	s.extend(6, &twoOnes)   // 1111111111
	tenOnes := *s
	s.extend(31, &tenOnes)
	s.extend(1, &tenOnes) // the whole exponent, but for its last four bits, 0111
	s.extend(2, &x)
	s.extend(1, &x)
	s.extend(1, &x)
}

// mix multiplies the state by the matrix, and adds the constants.
func (s *merkleState) mix(matrix *[merkleWidth]merkleState, constants *merkleState) {
	before := *s
	for i := range s {
		sum := constants[i]
		for j, x := range before {
			sum = merkleAdd(sum, merkleMul(matrix[i][j], x))
		}
		s[i] = sum
	}
}

// hash gives the parent of two nodes. The last element of the state starts as the number of elements that are hashed.
func (p *merkleParameters) hash(left, right merkleDigest) merkleDigest {
	var s merkleState
	copy(s[:4], left[:])
	copy(s[4:8], right[:])
	s[merkleWidth-1] = 8
	for round := range merkleRounds {
		s.power()
		s.mix(&p.Matrix, &p.Constants[2*round])
		s.root()
		s.mix(&p.Matrix, &p.Constants[2*round+1])
	}
	return merkleDigest(s[:4])
}

type merkleArgs struct {
	Children, Parents backend.Buffer[merkleDigest]
	Parameters        merkleParameters
}

// merkleLevel makes one node of a level from the level below.
//
//lockstep:kernel
func merkleLevel(i int, a *merkleArgs) {
	children := a.Children.Data()
	a.Parents.Data()[i] = a.Parameters.hash(children[2*i], children[2*i+1])
}

// merkleRun hashes at least two leaves, level by level, and leaves the four elements of the root in root.
// nodes is as long as leaves. Its elements from n to 2n − 1 get the level of n nodes.
func merkleRun(ctx context.Context, dev backend.Device, p *merkleParameters, leaves, nodes backend.Buffer[merkleDigest], root backend.Buffer[uint64]) error {
	a := merkleArgs{Children: leaves, Parameters: *p}
	return backend.Queue(ctx, dev, func(ctx context.Context) (err error) {
		for n := leaves.Len() / 2; n > 0; n /= 2 {
			if a.Parents, err = nodes.Slice(n, 2*n); err != nil {
				return err
			}
			if err := merkleLevelKernel.Run(ctx, dev, n, a); err != nil {
				return err
			}
			a.Children = a.Parents
		}
		return backend.CopyInto(ctx, root.Bytes(), a.Parents.Bytes())
	})
}
