package ptxrun

import (
	"errors"
	"strings"
	"time"
)

// scalar is a type of PTX, such as s32. A register holds it in its low bits, and anything above them.
type scalar struct {
	kind byte // b, u, s or f
	bits int
}

func scalarOf(name string) scalar {
	if name == "pred" || name == "" {
		return scalar{'b', 1}
	}
	return scalar{name[0], number(name[1:])}
}

func (s scalar) unsigned(x uint64) uint64 { return x << (64 - s.bits) >> (64 - s.bits) }
func (s scalar) signed(x uint64) int64    { return int64(x) << (64 - s.bits) >> (64 - s.bits) }

// extended is x in 64 bits, as its sign asks.
func (s scalar) extended(x uint64) uint64 {
	if s.kind == 's' {
		return uint64(s.signed(x))
	}
	return s.unsigned(x)
}

// function is an instruction that only computes.
type function func(x, y, z uint64) uint64

var errUnknown = errors.New("lockstep-gen writes no such instruction")

// meaningOf takes a name such as add.rn.f32.
func meaningOf(name string) (func(*thread, *instruction), error) {
	switch name {
	case "ret":
		return (*thread).leave, nil
	case "call":
		return (*thread).call, nil
	case "bra":
		return func(t *thread, in *instruction) { t.next = in.target }, nil
	case "clock":
		return func(t *thread, in *instruction) { t.registers[in.operands[0]] = uint64(time.Now().UnixNano()) }, nil
	case "vote.sync.ballot.b32", "bar.warp.sync":
		return func(t *thread, in *instruction) { t.waitsAt = in }, nil
	case "barrier.sync", "bar.sync", "bar.red.popc.u32":
		return func(t *thread, in *instruction) { t.barrier = in }, nil
	case "activemask.b32": // a thread may be all alone, and here it always is
		return func(t *thread, in *instruction) {
			t.registers[in.operands[0]] = 1 << (t.registers[threadIndex] % warpThreads)
		}, nil
	case "shfl.sync.idx.b32": // which is only for a value that the warp's threads share
		return func(t *thread, in *instruction) { t.registers[in.operands[0]] = t.registers[in.operands[1]] }, nil
	case "shfl.sync.bfly.b32":
		return func(t *thread, _ *instruction) {
			t.stop(errors.New("a thread exchanges with others than those that are with it: that is a bug in lockstep-gen"))
		}, nil
	case "ld.global.nc.v2.b32", "ld.global.nc.v4.b32", "ld.global.nc.v2.b64":
		return loadVector(inTables, inTables, vectorOf(name)), nil
	case "vote.sync.all.pred":
		return (*thread).voteAlone, nil
	case "st.shared.v2.b32", "st.shared.v4.b32", "st.shared.v2.b64":
		return storeVector(inShared(writes), vectorOf(name)), nil
	case "ld.global.v2.b32", "ld.global.v4.b32", "ld.global.v2.b64":
		return loadVector(inBuffers(reads), inBuffers(""), vectorOf(name)), nil
	case "ld.shared.v2.b32", "ld.shared.v4.b32", "ld.shared.v2.b64":
		return loadVector(inShared(reads), inShared(""), vectorOf(name)), nil
	case "st.global.v2.b32", "st.global.v4.b32", "st.global.v2.b64", "st.global.cs.v4.b32":
		return storeVector(inBuffers(writes), vectorOf(name)), nil
	case "tex.2d.v4.f32.f32":
		return (*thread).sample, nil
	}
	dot := max(strings.LastIndex(name, "."), 0)
	verb, typ := name[:dot], scalarOf(name[dot+1:])
	if access := accessOf(verb, typ); access != nil {
		return access, nil
	}
	compute := functionOf(verb, typ)
	if compute == nil {
		return nil, errUnknown
	}
	return func(t *thread, in *instruction) {
		var x [3]uint64
		for i, register := range in.operands[1:] {
			x[i] = t.registers[register]
		}
		t.registers[in.operands[0]] = compute(x[0], x[1], x[2])
	}, nil
}

func functionOf(verb string, typ scalar) function {
	conversion, isConversion := strings.CutPrefix(verb, "cvt.")
	switch {
	case verb == "mov" || verb == "cvta.to.global":
		return func(x, _, _ uint64) uint64 { return x }
	case verb == "selp":
		return func(x, y, p uint64) uint64 { return [2]uint64{y, x}[p&1] }
	case isConversion:
		return conversionOf(conversion, typ)
	case typ.kind == 'f':
		return floatFunction(verb, typ)
	}
	return integerFunction(verb, typ)
}

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
