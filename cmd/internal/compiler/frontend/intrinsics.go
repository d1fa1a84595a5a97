package frontend

import (
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/lockstep/lockstep/cmd/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/kernelabi/layout"
)

// intrinsic translates a call of a function that the compiler knows.
type intrinsic func(t *translator, call *ssa.Call, args []value) value

// intrinsics go by package, and then by name.
var intrinsics = map[string]map[string]intrinsic{
	layout.Module + "/backend": {
		"Buffer.Data": bufferData, "Buffer.Len": bufferLen, "memo": memo,
		"Texture.At": textureAt, "Texture.Width": textureSide(0), "Texture.Height": textureSide(1),
	},
	layout.Module + "/reduce": {
		"Tally.Add": tallyAdd, "List.Append": listAppend,
		"AtomicMin": atomicExtreme(atomicMinimum), "AtomicMax": atomicExtreme(atomicMaximum),
	},
	layout.Module + "/cumath": {
		"FMA": direct(ir.FMA), "quickFMA": direct(ir.FMA), "Sqrt": direct(ir.Sqrt), "Abs": direct(ir.FAbs),
		"FastSin": direct(ir.FastSin), "FastCos": direct(ir.FastCos), "FastRcp": direct(ir.FastRcp), "FastRsqrt": direct(ir.FastRsqrt),
		"FastSqrt": direct(ir.FastSqrt), "FastExp2": direct(ir.FastExp2), "FastLog2": direct(ir.FastLog2), "channel": texelChannel,
	},
	layout.Module + "/internal/random/randconv":      {"ordinarySqrt": ordinarySqrt},
	layout.Module + "/internal/gpumodel/specialunit": {"Sincos": fastSincos},
	layout.Module + "/kmath": {
		"FMA": direct(ir.FMA), "Sqrt": direct(ir.Sqrt), "Abs": direct(ir.FAbs), "Copysign": copysign,
		"Floor": direct(ir.Floor), "Ceil": direct(ir.Ceil), "Trunc": direct(ir.Trunc), "RoundToEven": direct(ir.RoundEven),
	},
	"math": {
		"FMA": direct(ir.FMA), "Sqrt": direct(ir.Sqrt), "Abs": direct(ir.FAbs), "Copysign": copysign,
		"Floor": direct(ir.Floor), "Ceil": direct(ir.Ceil), "Trunc": direct(ir.Trunc), "RoundToEven": direct(ir.RoundEven),
		"Max": mathMax, "Min": mathMin, "Mod": mathMod, "Modf": mathModf, "Frexp": mathFrexp, "Ldexp": mathLdexp,
		"Float32bits": bitcast, "Float32frombits": bitcast, "Float64bits": bitcast, "Float64frombits": bitcast,
	},
	"math/bits":   bitsIntrinsics(),
	"sync/atomic": atomicIntrinsics(),
}

// isCold reports whether a function marks its caller's branch as seldom taken. The two that reduce huge angles do.
func isCold(function *ssa.Function) bool {
	if function.Name() != "reduceLarge" && function.Name() != "seldom" || function.Pkg == nil {
		return false
	}
	path := function.Pkg.Pkg.Path()
	return path == layout.Module+"/cumath" || path == layout.Module+"/kmath"
}

// adviceOn says what to write instead of a function that is no intrinsic. It is "" if the source will do.
func adviceOn(path, name string) string {
	switch strings.TrimPrefix(path, layout.Module+"/") {
	case "math":
		return mathAdvice(name)
	case "math/cmplx":
		if !slices.Contains([]string{"Conj", "IsNaN", "IsInf", "Inf", "NaN"}, name) {
			return "its bits differ between platforms: apply kmath to the parts, as in kmath.Hypot(real(z), imag(z)) for Abs"
		}
	case "sync/atomic":
		return "it has only the functions Add, And and Or, on 32-bit and 64-bit integers in a buffer, whose results do not depend on the order of the items; " +
			"add floats to a reduce.Tally, keep extremes with reduce.AtomicMin and AtomicMax, and collect results in a reduce.List"
	case "reduce":
		if !slices.Contains([]string{"Tally.Len", "List.Data", "List.Cap"}, name) && token.IsExported(name[strings.LastIndex(name, ".")+1:]) {
			return "it has only Tally's Add and Len, List's Append, Data and Cap, AtomicMin and AtomicMax; do the rest before or after the run"
		}
	case "backend":
		if name != "Segment" && token.IsExported(name[strings.LastIndex(name, ".")+1:]) {
			return "it has only Buffer's Data and Len, Texture's At, Width and Height, Segment and Together; do the rest before the run"
		}
	case "xorwow":
		if slices.Contains([]string{"New", "State.Init", "State.Seed", "State.Skip", "State.SkipSubsequences"}, name) {
			return "make the states with xorwow.GenerateStatesInto and draw from them in their buffer, or use philox.New"
		}
	case "math/rand", "math/rand/v2":
		if !strings.Contains(name, "PCG") && token.IsExported(name) {
			return "give each item a stream of its own, with philox.New(seed, uint64(i), 0)"
		}
	}
	return ""
}

func mathAdvice(name string) string {
	exact := []string{"IsNaN", "IsInf", "Inf", "NaN", "Signbit", "Round"}
	inKmath := strings.Fields("Exp Exp2 Expm1 Log Log2 Log10 Log1p Pow Sin Cos Sincos Tan Asin Acos Atan Atan2 Tanh Cbrt Hypot Erf Erfc Sinh Cosh Erfinv Lgamma")
	switch {
	case slices.Contains(exact, name):
		return ""
	case slices.Contains(inKmath, name):
		return "its bits differ between platforms: use kmath." + name
	}
	return "build it from the functions of kmath, which give the same bits on every platform"
}

func direct(op ir.Op) intrinsic {
	return func(t *translator, _ *ssa.Call, args []value) value {
		var operands []*ir.Value
		for _, arg := range args {
			operands = append(operands, arg.number())
		}
		return number(t.op(op, operands...))
	}
}

func ordinarySqrt(t *translator, _ *ssa.Call, args []value) value {
	return number(t.emit(ir.Value{Op: ir.Sqrt, Type: ir.F32, Args: []*ir.Value{args[0].number()}, Imm: ir.OfOrdinary}))
}

func fastSincos(t *translator, call *ssa.Call, args []value) value {
	return value{tuple: []value{direct(ir.FastSin)(t, call, args), direct(ir.FastCos)(t, call, args)}}
}

func bitcast(t *translator, call *ssa.Call, args []value) value {
	return number(t.conversion(ir.Bitcast, t.shapeOf(call.Type()).irType(), args[0].number()))
}

func copysign(t *translator, _ *ssa.Call, args []value) value {
	return number(t.copysign(args[0].number(), args[1].number()))
}

func bufferLen(t *translator, _ *ssa.Call, args []value) value {
	buffer := args[0]
	if buffer.region == nil {
		return number(t.int64(0))
	}
	length := t.emit(ir.Value{Op: ir.Length, Type: ir.I64, Mem: buffer.region.memory})
	return number(t.choose(buffer.valid(), length, t.int64(0)))
}

func bufferData(t *translator, call *ssa.Call, args []value) value {
	length := bufferLen(t, call, args).number()
	return value{target: args[0].target, parts: []*ir.Value{t.op(ir.LessS, t.int64(0), length), t.int64(0), length, length}}
}

func memo(t *translator, _ *ssa.Call, _ []value) value {
	return t.pointerTo(t.newRegion(ir.Memory{Space: ir.Memo, Name: "memo", Size: 8}))
}

// textureSide reads the width or the height, which follow the handle in the argument block.
func textureSide(index int64) intrinsic {
	return func(t *translator, _ *ssa.Call, args []value) value {
		texture := args[0]
		if texture.region == nil {
			return number(t.int64(0))
		}
		offset := t.int64(texture.region.memory.At + 8 + 4*index)
		side := t.emit(ir.Value{Op: ir.Load, Type: ir.I32, Cell: ir.Word32, Mem: t.f.Args, Args: []*ir.Value{offset}})
		return number(t.choose(texture.valid(), t.op(ir.ZeroExtend, side), t.int64(0)))
	}
}

func textureAt(t *translator, call *ssa.Call, args []value) value {
	texture, s := t.load(t.deref(args[0]), handleShape), t.shapeOf(call.Type())
	if texture.region == nil {
		return t.zero(s)
	}
	sample := t.emit(ir.Value{Op: ir.Sample, Type: ir.Texel, Mem: texture.region.memory, Args: []*ir.Value{args[1].number(), args[2].number()}})
	texel := t.newLocal("a texel", s.size)
	for k := range s.leaves {
		channel := t.emit(ir.Value{Op: ir.Channel, Type: ir.F32, Args: []*ir.Value{sample}, Imm: uint64(k)})
		t.storeCell(place{texel, t.int64(4 * k)}, ir.Float32, t.choose(texture.valid(), channel, t.f.Const(ir.F32, 0)))
	}
	return t.view(t.start(texel), s)
}

// texelChannel is the one use that cumath makes of unsafe pointers.
func texelChannel(t *translator, _ *ssa.Call, args []value) value {
	channels := t.int64(args[0].region.memory.Size / 4)
	k := t.emit(ir.Value{Op: ir.Index, Type: ir.I64, Args: []*ir.Value{args[1].number(), channels}, Imm: t.site(indexReason)})
	return t.pointerAt(t.moved(t.deref(args[0]), t.op(ir.Mul, k, t.int64(4))), nil)
}
