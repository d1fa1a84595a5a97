#include "absorb_args.cuh"
#include <lockstep/philox.cuh>

constexpr uint32_t flag_absorbed = 8;

LOCKSTEP_KERNEL(absorb) {
	for (int64_t i : r) {
		lockstep::Photon &p = a.Photons[i];
		lockstep::Philox rng(a.Seed, i, 0);
		float length = a.Lengths.at((p.Wavelength - 250) / 100, 0.5f);
		float path = -length * logf(rng.uniform());
		if (path < a.Depth) {
			p.Flag = flag_absorbed, p.FlagMask |= flag_absorbed;
		} else {
			path = a.Depth;
		}
		p.Pos = {fmaf(path, p.Mom.x, p.Pos.x), fmaf(path, p.Mom.y, p.Pos.y), fmaf(path, p.Mom.z, p.Pos.z)};
		p.Time += path / a.Speed;
		a.Paths[i] = path;
	}
}
