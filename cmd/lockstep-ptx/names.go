package main

import (
	"regexp"
	"slices"
	"strings"
)

// A Go name that C++ cannot take gets an underscore after it: the field long is a.long_.

var cppKeywords = strings.Fields(`
	alignas alignof and and_eq asm auto bitand bitor bool catch char char8_t char16_t char32_t class
	co_await co_return co_yield compl concept const_cast consteval constexpr constinit decltype delete do
	double dynamic_cast enum explicit export extern false float friend inline int long mutable namespace
	new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast
	requires short signed sizeof static static_assert static_cast template this thread_local throw true
	try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq`)

// macroNames are those of the C and CUDA headers that a number might be called.
var macroNames = regexp.MustCompile(`^(` +
	`errno|linux|unix|stdin|stdout|stderr|BUFSIZ|EOF|HUGE_VALF?|INFINITY|MAXFLOAT|NAN|NULL|NZERO|SNAN|` +
	`M_(E|PI|PI_[24]|[12]_PI|LN2|LN10|LOG2E|LOG10E|SQRT2|SQRT1_2|2_SQRTPI)|` +
	`(RAND|SIZE|PATH|LINE|NAME|TMP|CHAR|U?(INT(8|16|32|64)?|L?LONG|SHRT))_(MIN|MAX)` +
	`)$`)

// headerTypes are the types that the generated header itself spells.
var headerTypes = regexp.MustCompile(`^(u?int(8|16|32|64)_t|float4)$`)

// globalTypes are the other types and namespaces of the C and CUDA headers. A
// field may have such a name. So may a struct have a function's, such as gamma,
// since the header always writes "struct" before it.
var globalTypes = regexp.MustCompile(`^(` +
	`(u?(char|short|int|long|longlong)|float|double)[1-4]|dim3|uint|ulong|ushort|` +
	`(size|ssize|ptrdiff|time|clock|div|off|id|key|mode|float|double)_t|FILE|tm|timespec|timeval|timex|std|lockstep` +
	`)$`)

func isReservedField(name string) bool {
	return slices.Contains(cppKeywords, name) || macroNames.MatchString(name) || headerTypes.MatchString(name)
}

func isReservedType(name string) bool { return isReservedField(name) || globalTypes.MatchString(name) }
