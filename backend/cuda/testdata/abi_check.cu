// Compiles only if abi.h agrees with the toolkit's cuda.h.
#include "../abi.h"
#include <cuda.h>

#define SAME(ours, theirs) static_assert(int(ours) == int(theirs))
#define SAME_PLACE(ours, a, theirs, b) SAME(offsetof(ours, a), offsetof(theirs, b))

SAME(LS_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY);
SAME(LS_STUB_LIBRARY, CUDA_ERROR_STUB_LIBRARY);
SAME(LS_NO_DEVICE, CUDA_ERROR_NO_DEVICE);
SAME(LS_NO_BINARY_FOR_GPU, CUDA_ERROR_NO_BINARY_FOR_GPU);
SAME(LS_INVALID_PTX, CUDA_ERROR_INVALID_PTX);
SAME(LS_UNSUPPORTED_PTX_VERSION, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
SAME(LS_JIT_COMPILER_NOT_FOUND, CUDA_ERROR_JIT_COMPILER_NOT_FOUND);
SAME(LS_JIT_COMPILATION_DISABLED, CUDA_ERROR_JIT_COMPILATION_DISABLED);
SAME(LS_NOT_SUPPORTED, CUDA_ERROR_NOT_SUPPORTED);
#define CHECK_ERROR(name, code) SAME(code, CUDA_ERROR_##name);
LS_FATAL_ERRORS(CHECK_ERROR)
#if CUDA_VERSION >= 13000
LS_FATAL_ERRORS_13(CHECK_ERROR)
#endif
SAME(LS_ATTRIBUTE_THREADS_PER_MULTIPROCESSOR, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
SAME(LS_ATTRIBUTE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
SAME(LS_ATTRIBUTE_CAPABILITY_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
SAME(LS_ATTRIBUTE_MULTIPROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
SAME(LS_JIT_ERROR_LOG, CU_JIT_ERROR_LOG_BUFFER);
SAME(LS_JIT_ERROR_LOG_SIZE, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
SAME(LS_STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING);
SAME(LS_FORMAT_FLOAT, CU_AD_FORMAT_FLOAT);
SAME(LS_MEMORY_HOST, CU_MEMORYTYPE_HOST);
SAME(LS_MEMORY_ARRAY, CU_MEMORYTYPE_ARRAY);
SAME(LS_NORMALIZED_COORDINATES, CU_TRSF_NORMALIZED_COORDINATES);
SAME(0, CU_RESOURCE_TYPE_ARRAY);

// The numbering of package cumath.
SAME(0, CU_TR_FILTER_MODE_POINT);
SAME(1, CU_TR_FILTER_MODE_LINEAR);
SAME(0, CU_TR_ADDRESS_MODE_WRAP);
SAME(1, CU_TR_ADDRESS_MODE_CLAMP);
SAME(2, CU_TR_ADDRESS_MODE_MIRROR);
SAME(3, CU_TR_ADDRESS_MODE_BORDER);

SAME(sizeof(ls_array_desc), sizeof(CUDA_ARRAY_DESCRIPTOR));
SAME_PLACE(ls_array_desc, format, CUDA_ARRAY_DESCRIPTOR, Format);
SAME_PLACE(ls_array_desc, channels, CUDA_ARRAY_DESCRIPTOR, NumChannels);
SAME(sizeof(ls_copy_2d), sizeof(CUDA_MEMCPY2D));
SAME_PLACE(ls_copy_2d, src.host, CUDA_MEMCPY2D, srcHost);
SAME_PLACE(ls_copy_2d, src.pitch, CUDA_MEMCPY2D, srcPitch);
SAME_PLACE(ls_copy_2d, dst.memory_type, CUDA_MEMCPY2D, dstMemoryType);
SAME_PLACE(ls_copy_2d, dst.array, CUDA_MEMCPY2D, dstArray);
SAME_PLACE(ls_copy_2d, width_bytes, CUDA_MEMCPY2D, WidthInBytes);
SAME(sizeof(ls_resource_desc), sizeof(CUDA_RESOURCE_DESC));
SAME_PLACE(ls_resource_desc, res.array, CUDA_RESOURCE_DESC, res.array.hArray);
SAME(sizeof(ls_texture_desc), sizeof(CUDA_TEXTURE_DESC));
SAME_PLACE(ls_texture_desc, filter, CUDA_TEXTURE_DESC, filterMode);
SAME_PLACE(ls_texture_desc, flags, CUDA_TEXTURE_DESC, flags);

// Each function has the symbol that cuda.h maps its name to, and parameters of the same sizes.
template <class R, class... P> constexpr uint64_t sizes(R (*)(P...)) {
	uint64_t all = sizeof(R);
	((all = all * 9 + sizeof(P)), ...);
	return all;
}
#define SPELL(symbol) #symbol
#define CHECK_CALL(name, suffix, parameters) \
	static_assert(sizeof(SPELL(name)) == sizeof(#name #suffix)); \
	static_assert(sizes((int(*) parameters) nullptr) == sizes(decltype(&name)(nullptr)));
LS_DRIVER_CALLS(CHECK_CALL)
