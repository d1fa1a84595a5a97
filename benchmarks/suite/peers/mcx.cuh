// The types of photons.go.
#pragma once
#include <curand_kernel.h>

#include "peer.cuh"

constexpr int side = 60;
constexpr float max_path = 1094;

struct Medium {
	float mua, mus, g;
};

struct Hit {
	float pos[3], dir[3], weight, path;
};

struct McxArgs {
	Buffer<uint8_t> labels;
	Buffer<Medium> media;
	Buffer<unsigned long long> dose;
	Buffer<Hit> hits;
	Buffer<uint32_t> keep;
};

struct Photon : Hit {
	int cell[3];
	float left;
};

// Math gives exp, log and sincos, and adds to the dose.
template <class Math> __device__ Photon launch(curandStatePhilox4_32_10_t &rng) {
	return {{{29.5f, 29.5f, 0}, {0, 0, 1}, 1, 0}, {29, 29, 0}, -Math::log(Math::first_uniform(rng))};
}

template <class Math> __device__ void scatter(float (&d)[3], float g, float u, float v) {
	const float t = (1 - g * g) / (1 - g + 2 * g * u);
	const float ct = fmaxf(-1, fminf(1, (1 + g * g - t * t) / (2 * g))), st = sqrtf(1 - ct * ct);
	const float x = d[0], y = d[1], z = d[2];
	float sp, cp;
	Math::sincos(6.2831853f * v, sp, cp);
	if (fabsf(z) > 0.99999f) {
		d[0] = st * cp, d[1] = st * sp, d[2] = ct * z;
		return;
	}
	const float r = sqrtf(1 - z * z), q = st / r;
	d[0] = q * (x * z * cp - y * sp) + x * ct, d[1] = q * (y * z * cp + x * sp) + y * ct, d[2] = -st * cp * r + z * ct;
}

template <class Math> __device__ bool advance(Photon &p, const McxArgs &a, curandStatePhilox4_32_10_t &rng) {
	const int voxel = (p.cell[2] * side + p.cell[1]) * side + p.cell[0];
	const Medium m = a.media[a.labels[voxel]];
	float s = p.left / m.mus;
	int axis = -1;
	for (int k = 0; k < 3; k++) {
		float face = p.cell[k];
		if (p.dir[k] > 0) face++;
		if (const float t = fabsf((face - p.pos[k]) / p.dir[k]); t < s) s = t, axis = k;
	}
	const float w = p.weight * Math::exp(-m.mua * s);
	Math::deposit(a, voxel, p.weight - w);
	p.weight = w, p.path += s, p.left -= s * m.mus;
	bool inside = true;
	for (int k = 0; k < 3; k++) {
		p.pos[k] += s * p.dir[k];
		if (k == axis) {
			p.cell[k] += p.dir[k] > 0 ? 1 : -1;
			inside = p.cell[k] >= 0 && p.cell[k] < side;
		}
	}
	if (axis < 0) {
		const float4 u = curand_uniform4(&rng);
		scatter<Math>(p.dir, m.g, u.x, u.y);
		p.left = -Math::log(u.z);
	}
	return inside && p.path < max_path;
}

__device__ inline void record(const Photon &p, const McxArgs &a, int i) {
	a.keep[i] = 0;
	if (const float dx = p.pos[0] - 29.5f, dy = p.pos[1] - 19.5f; p.cell[2] < 0 && dx * dx + dy * dy < 4) a.keep[i] = 1, a.hits[i] = p;
}
