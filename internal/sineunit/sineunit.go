// Package sineunit holds the tables of the GPU's hardware sine, which the
// scalar and the vector model share.
package sineunit

// Segment is the quadratic for 1/64 of a quadrant.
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

// Square is the unit's truncated square of a 17-bit offset into a segment: half the sum of
// those products of two of its bits that weigh 2^18 or more, in such units. The offset's two low bits do not affect it.
//
// The high 8 bits give their whole square. Each of the next 7 gives those 8, shifted right by 1 to 7 and doubled.
// Copies that are 9 bits apart, read in fields that are 10 apart, have those shifts, and a remainder sums the fields.
func Square(offset uint32) uint32 {
	const copies = 1 | 1<<9 | 1<<18 | 1<<27 | 1<<36 | 1<<45 | 1<<54
	high := offset >> 9
	fields := uint64(high) * copies >> 1 & chosenFields[offset>>2&127]
	return high*high>>1 + uint32(fields%(1<<10-1))
}

var chosenFields = func() (masks [128]uint64) {
	for bits := range masks {
		for field := range 7 {
			masks[bits] |= uint64(bits>>(6-field)&1) * (127 >> field) << (10 * field)
		}
	}
	return masks
}()
