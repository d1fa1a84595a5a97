// The job of deformable.go: a kernel gathers each image's columns, and cuBLAS multiplies the weights with them.
#include <cublas_v2.h>

#include "job.cuh"

inline void check(cublasStatus_t status) {
	if (status == CUBLAS_STATUS_SUCCESS) return;
	fprintf(stderr, "cuBLAS failed with status %d\n", int(status));
	exit(1);
}

// multiply sets c, of m by n, to a·b, where a has k columns. All lie by rows, and the default mode uses no TF32.
// cuBLAS reads by columns, and so sees each matrix transposed. Hence b comes first.
inline void multiply(cublasHandle_t blas, float *c, const float *a, const float *b, int m, int n, int k) {
	const float one = 1, zero = 0;
	check(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k, &zero, c, n));
}

constexpr int taps = 9, threads = 256;

struct Corner {
	int pixel;
	float share;
};

// A pixel beyond the edges gets no share, and an index that is safe to read.
__device__ Corner corner(int row, int col, float share, int height, int width) {
	if (row < 0 || row >= height || col < 0 || col >= width) return {0, 0};
	return {row * width + col, share};
}

// A thread samples one tap of one output pixel, in all the channels of a group. The arrays are those of one image.
__global__ void gather(float *__restrict__ columns, const float *__restrict__ input, const float *__restrict__ offsets,
	const float *__restrict__ masks, int per_group, int height, int width) {
	const int pixels = height * width, pixel = blockIdx.x * blockDim.x + threadIdx.x;
	if (pixel >= pixels) return;
	const int tap = blockIdx.y, group = blockIdx.z, field = group * taps + tap;
	const float at_y = float(pixel / width + tap / 3 - 1) + offsets[2 * field * pixels + pixel];
	const float at_x = float(pixel % width + tap % 3 - 1) + offsets[(2 * field + 1) * pixels + pixel];
	const float mask = masks[field * pixels + pixel];

	const float top = floorf(at_y), left = floorf(at_x);
	const float down = at_y - top, right = at_x - left;
	const int row = int(top), col = int(left);
	const Corner corners[4] = {
		corner(row, col, (1 - down) * (1 - right), height, width),
		corner(row, col + 1, (1 - down) * right, height, width),
		corner(row + 1, col, down * (1 - right), height, width),
		corner(row + 1, col + 1, down * right, height, width),
	};

#pragma unroll 4
	for (int channel = group * per_group; channel < (group + 1) * per_group; channel++) {
		const float *plane = input + channel * pixels;
		float sample = 0;
		for (const Corner &c : corners) sample += c.share * plane[c.pixel];
		columns[(channel * taps + tap) * pixels + pixel] = mask * sample;
	}
}

int main(int, char **argv) {
	Job job(argv[1]);
	const int images = job.size("images"), channels = job.size("channels"), groups = job.size("groups");
	const int filters = job.size("filters"), height = job.size("height"), width = job.size("width");
	const int pixels = height * width, depth = channels * taps;
	const auto input = job.in<float>("input"), weights = job.in<float>("weights");
	const auto offsets = job.in<float>("offsets"), masks = job.in<float>("masks");
	const auto output = job.out<float>("output");
	const Array<float> columns(size_t(depth) * pixels);
	cublasHandle_t blas;
	check(cublasCreate(&blas));

	const dim3 blocks((pixels + threads - 1) / threads, taps, groups);
	job.time([&] {
		for (size_t image = 0; image < size_t(images); image++) {
			const float *planes = input.data + image * channels * pixels;
			const size_t first_mask = image * groups * taps * pixels;
			gather<<<blocks, threads>>>(columns.data, planes, offsets.data + 2 * first_mask, masks.data + first_mask, channels / groups, height, width);
			multiply(blas, output.data + image * filters * pixels, weights.data, columns.data, filters, pixels, depth);
		}
	});
}
