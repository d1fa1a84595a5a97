package specialunit

import "math"

// Segment is the sine's quadratic for 1/64 of a quadrant.
type Segment struct{ A, B, C int32 }

// Segments were fitted to an H100's output on all inputs. Their form is the
// one that envytools documents for older cards.
var Segments = [64]Segment{
	{0, 25737, -14}, {1646926, 25730, -48}, {3292872, 25706, -76}, {4936828, 25668, -110},
	{6577812, 25613, -137}, {8214836, 25544, -171}, {9846906, 25459, -201}, {11473052, 25358, -229},
	{13092282, 25243, -262}, {14703632, 25112, -292}, {16306120, 24966, -322}, {17898788, 24805, -352},
	{19480670, 24629, -381}, {21050826, 24438, -410}, {22608290, 24233, -441}, {24152140, 24013, -470},
	{25681450, 23778, -497}, {27195286, 23529, -525}, {28692734, 23266, -553}, {30172904, 22989, -581},
	{31634900, 22698, -608}, {33077832, 22394, -637}, {34500844, 22076, -664}, {35903084, 21744, -688},
	{37283680, 21400, -715}, {38641832, 21042, -738}, {39976700, 20672, -763}, {41287492, 20290, -790},
	{42573406, 19895, -812}, {43833682, 19489, -839}, {45067552, 19070, -859}, {46274276, 18640, -881},
	{47453130, 18199, -904}, {48603396, 17747, -926}, {49724388, 17284, -946}, {50815422, 16811, -967},
	{51875848, 16328, -988}, {52905036, 15834, -1004}, {53902340, 15332, -1025}, {54867186, 14820, -1043},
	{55798976, 14299, -1059}, {56697166, 13769, -1074}, {57561188, 13232, -1093}, {58390546, 12686, -1107},
	{59184728, 12133, -1123}, {59943264, 11572, -1136}, {60665692, 11004, -1148}, {61351576, 10430, -1162},
	{62000506, 9849, -1172}, {62612084, 9263, -1185}, {63185948, 8671, -1196}, {63721758, 8073, -1203},
	{64219180, 7471, -1213}, {64677922, 6864, -1220}, {65097690, 6254, -1230}, {65478264, 5639, -1236},
	{65819388, 5021, -1242}, {66120864, 4400, -1247}, {66382514, 3776, -1250}, {66604174, 3151, -1258},
	{66785714, 2523, -1260}, {66927034, 1893, -1260}, {67028028, 1263, -1263}, {67088652, 632, -1265},
}

// Quarter is a quarter of a turn, as a phase.
const Quarter = 1 << 23

// Phase is the fraction of a turn in a finite angle that is not negative. Only its low 25 bits count.
func Phase(angle float32) uint32 {
	const perRadian = 0x1.45f306p-3
	if turns := CutTo24Bits(float64(angle) * perRadian); turns < 1<<24 {
		return uint32(int64(turns * (4 * Quarter)))
	}
	return 0
}

// Sine gives the bits of a float32.
func Sine(phase uint32) uint32 {
	place := phase ^ uint32(int32(phase<<8)>>31) // an odd quadrant is the mirror of an even one
	segment, offset := &Segments[place>>17&63], place&(1<<17-1)
	fixed := 2048*int64(segment.A) + int64(segment.B)*int64(offset) + int64(segment.C)*int64(Square(offset))
	return math.Float32bits(float32(CutTo24Bits(float64(fixed))*0x1p-37)) | phase>>24<<31
}

// Sincos is cumath.FastSin and FastCos of an angle that Phase takes. In a kernel it is those two.
func Sincos(angle float32) (sin, cos float32) {
	phase := Phase(angle)
	return math.Float32frombits(Sine(phase)), math.Float32frombits(Sine(phase + Quarter))
}

// CutTo24Bits rounds toward zero to the precision of a float32.
func CutTo24Bits(x float64) float64 { return math.Float64frombits(math.Float64bits(x) &^ (1<<29 - 1)) }
