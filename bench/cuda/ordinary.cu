// The kernels of kernels/src/ordinary.rs and activations.rs, as they would be written in CUDA C++: with no bounds checks.

#include <cuda_fp16.h>

#define KERNEL(name, In, Out) \
    extern "C" __global__ void name(const In *__restrict__ in, size_t length, Out *__restrict__ out, unsigned size)

struct alignas(16) Record { unsigned words[24]; };
struct alignas(16) Chunk { __half numbers[8]; };

__device__ unsigned index_1d() { return blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL(struct_copy, Record, Record) {
    if (index_1d() < size) out[index_1d()] = in[index_1d()];
}

KERNEL(stencil, float, float) {
    unsigned x = index_1d(), y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x == 0 || y == 0 || x >= size - 1 || y >= size - 1) return;
    unsigned at = y * size + x;
    out[at] = 0.5f * in[at] + 0.125f * (in[at - size] + in[at - 1] + in[at + 1] + in[at + size]);
}

KERNEL(histogram, unsigned, unsigned) {
    __shared__ unsigned bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (unsigned i = index_1d(); i < size; i += gridDim.x * 256) {
        unsigned word = in[i];
        for (int shift = 0; shift < 32; shift += 8) atomicAdd(&bins[word >> shift & 255], 1);
    }
    __syncthreads();
    atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

KERNEL(transpose, float, float) {
    __shared__ float tile[32][33];
    unsigned x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
    for (int down = 0; down < 32; down += 8) tile[y + down][x] = in[(top + y + down) * size + left + x];
    __syncthreads();
    for (int down = 0; down < 32; down += 8) out[(left + y + down) * size + top + x] = tile[x][y + down];
}

__device__ unsigned warp_scan(unsigned value) {
    for (int distance = 1; distance < 32; distance *= 2) {
        unsigned earlier = __shfl_up_sync(~0u, value, distance);
        if (threadIdx.x % 32 >= distance) value += earlier;
    }
    return value;
}

KERNEL(scan, unsigned, unsigned) {
    __shared__ unsigned totals[8];
    unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32, sum = warp_scan(in[index_1d()]);
    if (lane == 31) totals[warp] = sum;
    __syncthreads();
    unsigned offset = __shfl_sync(~0u, warp_scan(lane < 8 ? totals[lane] : 0), warp - 1);
    out[index_1d()] = sum + (warp == 0 ? 0 : offset);
}

KERNEL(n_body, float4, float4) {
    __shared__ float4 tile[256];
    float4 here = in[index_1d()], pull = {0, 0, 0, here.w};
    for (unsigned start = 0; start < size; start += 256) {
        tile[threadIdx.x] = in[start + threadIdx.x];
        __syncthreads();
        for (float4 there : tile) {
            float x = there.x - here.x, y = there.y - here.y, z = there.z - here.z;
            float inverse = rsqrtf(0.01f + x * x + y * y + z * z), strength = there.w * inverse * inverse * inverse;
            pull.x += x * strength, pull.y += y * strength, pull.z += z * strength;
        }
        __syncthreads();
    }
    out[index_1d()] = pull;
}

template <typename F> __device__ float across_block(float value, F combine) {
    __shared__ float partial[8];
    for (int distance = 16; distance > 0; distance /= 2) value = combine(value, __shfl_xor_sync(~0u, value, distance));
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
    __syncthreads();
    value = partial[0];
    for (int i = 1; i < 8; i++) value = combine(value, partial[i]);
    return value;
}

__device__ unsigned place(int half) { return blockIdx.x * 512 + threadIdx.x + half * 256; }

KERNEL(rms_norm, Chunk, Chunk) {
    Chunk chunks[2] = {in[place(0)], in[place(1)]};
    float squares = 0;
    for (Chunk chunk : chunks) for (float x : chunk.numbers) squares += x * x;
    float scale = rsqrtf(across_block(squares, [](float a, float b) { return a + b; }) / 4096 + 1e-6f);
    for (int half = 0; half < 2; half++) {
        Chunk weights = in[place(half) % 512], result;
        for (int i = 0; i < 8; i++) result.numbers[i] = __half(float(chunks[half].numbers[i]) * scale) * weights.numbers[i];
        out[place(half)] = result;
    }
}

KERNEL(softmax, Chunk, Chunk) {
    Chunk chunks[2] = {in[place(0)], in[place(1)]};
    float values[16], greatest = -INFINITY, sum = 0;
    for (int i = 0; i < 16; i++) greatest = fmaxf(greatest, values[i] = chunks[i / 8].numbers[i % 8]);
    greatest = across_block(greatest, [](float a, float b) { return fmaxf(a, b); });
    for (float &value : values) sum += value = expf(value - greatest);
    float scale = 1 / across_block(sum, [](float a, float b) { return a + b; });
    for (int i = 0; i < 16; i++) chunks[i / 8].numbers[i % 8] = values[i] * scale;
    for (int half = 0; half < 2; half++) out[place(half)] = chunks[half];
}

KERNEL(gelu, Chunk, Chunk) {
    Chunk chunk = in[index_1d()];
    for (__half &number : chunk.numbers) {
        float x = number;
        number = 0.5f * x * (1 + erff(x * 0.70710678f));
    }
    out[index_1d()] = chunk;
}
