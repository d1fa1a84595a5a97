// Opticks' photon record: the twin of package sphoton.
#pragma once
#include <lockstep/math.cuh>

namespace lockstep {

struct Photon {
	float3 Pos;
	float Time;
	float3 Mom;
	uint32_t Instance;
	float3 Pol;
	float Wavelength;
	uint32_t Flag, Identity, Index, FlagMask;
};
static_assert(sizeof(Photon) == 64);

// sphoton.Frame: turns local directions into the frame whose z axis is the unit vector u.
class Frame {
public:
	LOCKSTEP_INLINE explicit Frame(float3 u) : u(u), h(sqrtf(fmaf(u.x, u.x, u.y * u.y))) {}

	LOCKSTEP_INLINE float3 rotate(float3 d) const { return finish(d, fmaf(u.x, d.y, u.y * u.z * d.x)); }

	// The same but for one rounding, as Simphony's torch turns a polarisation.
	LOCKSTEP_INLINE float3 rotate_polarisation(float3 d) const { return finish(d, fmaf(u.y * u.z, d.x, u.x * d.y)); }

private:
	LOCKSTEP_INLINE float3 finish(float3 d, float y) const {
		if (!(h > 0)) return u.z < 0 ? float3{-d.x, d.y, -d.z} : d;
		return {fmaf(u.x, d.z, fmaf(u.x * u.z, d.x, -(u.y * d.y)) / h), fmaf(u.y, d.z, y / h), fmaf(u.z, d.z, -(h * d.x))};
	}

	float3 u;
	float h;
};

// Sets out[i] = p if i < end. A whole warp must call it, with consecutive i.
// The records pass through shared memory so that each store covers 512
// contiguous bytes, which is ten times as fast as plain assignment.
LOCKSTEP_INLINE void store_photons(Buffer<Photon> out, int64_t i, int64_t end, const Photon &p) {
	__shared__ float4 tiles[block_warps][4 * warp_threads];
	float4 *tile = tiles[warp_index()];
	const int lane = lane_index();
	// The xor spreads each photon's rows over the banks.
	auto slot = [](int photon, int row) { return 4 * photon + (row ^ photon / 2 % 4); };

	tile[slot(lane, 0)] = {p.Pos.x, p.Pos.y, p.Pos.z, p.Time};
	tile[slot(lane, 1)] = {p.Mom.x, p.Mom.y, p.Mom.z, __uint_as_float(p.Instance)};
	tile[slot(lane, 2)] = {p.Pol.x, p.Pol.y, p.Pol.z, p.Wavelength};
	tile[slot(lane, 3)] = {__uint_as_float(p.Flag), __uint_as_float(p.Identity), __uint_as_float(p.Index), __uint_as_float(p.FlagMask)};
	__syncwarp();
	float4 *rows = reinterpret_cast<float4 *>(out.data + (i - lane));
	const int photons = max(min(end - (i - lane), int64_t(warp_threads)), int64_t(0));
#pragma unroll
	for (int k = 0; k < 4; k++) {
		int row = k * warp_threads + lane;
		if (row / 4 < photons) rows[row] = tile[slot(row / 4, row % 4)];
	}
	__syncwarp();
}

} // namespace lockstep
