// Kernels as CUDA programmers write them.
#include <cuda_fp16.h>
#include <mma.h>

#define KERNEL extern "C" __global__ void

template <class T> __device__ T block_sum(T x) {
    __shared__ T partial[32];
    for (int step = 16; step; step /= 2) x += __shfl_xor_sync(~0u, x, step);
    __syncthreads();
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = x;
    __syncthreads();
    x = 0;
    for (int warp = 0; warp < blockDim.x / 32; warp++) x += partial[warp];
    return x;
}

// The last block to finish adds up what all have found.
// case: reduction 12 256 0 f32 64
KERNEL reduction(const float4* in, float* out) {
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < 16000; i += gridDim.x * blockDim.x) {
        sum += in[i].x + in[i].y + in[i].z + in[i].w;
    }
    sum = block_sum(sum);
    if (threadIdx.x) return;
    out[2 + blockIdx.x] = sum;
    __threadfence();
    if (atomicInc((unsigned*)out + 1, ~0u) != gridDim.x - 1) return;
    __threadfence();
    for (int block = 0; block < gridDim.x; block++) out[0] += ((volatile float*)out)[2 + block];
}

// In one pass: each block waits for the total of the one before it.
// case: scan 40 128 0 u32 21504
KERNEL scan(const unsigned* in, unsigned* out) {
    __shared__ unsigned totals[4], before;
    volatile unsigned long long* chain = (unsigned long long*)(out + 40 * 128);
    int i = blockIdx.x * 128 + threadIdx.x, lane = threadIdx.x % 32;
    unsigned x = in[i];
    for (int step = 1; step < 32; step *= 2) {
        unsigned lower = __shfl_up_sync(~0u, x, step);
        if (lane >= step) x += lower;
    }
    if (lane == 31) totals[threadIdx.x / 32] = x;
    __syncthreads();
    for (int warp = 0; warp < threadIdx.x / 32; warp++) x += totals[warp];
    if (threadIdx.x == 127) {
        unsigned long long seen = 0;
        while (blockIdx.x && !((seen = chain[blockIdx.x - 1]) >> 32)) {}
        before = seen;
        chain[blockIdx.x] = 1ull << 32 | (before + x);
    }
    __syncthreads();
    out[i] = x + before;
}

// In double precision, where `exp` has no approximate instruction in it.
// case: softmax 8 128 4000 f32 16000
KERNEL softmax(const float* in, float* out) {
    extern __shared__ double powers[];
    __shared__ int largest;
    in += blockIdx.x * 500, out += blockIdx.x * 500;
    if (threadIdx.x == 0) largest = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < 500; i += 128) atomicMax(&largest, __float_as_int(fmaxf(in[i], 0)));
    __syncthreads();
    double sum = 0;
    for (int i = threadIdx.x; i < 500; i += 128) sum += powers[i] = exp(in[i] - (double)__int_as_float(largest));
    sum = block_sum(sum);
    for (int i = threadIdx.x; i < 500; i += 128) out[i] = powers[i] / sum;
}

// case: tiled_product 16 256 0 f32 16384
KERNEL tiled_product(const float* in, float* out) {
    __shared__ float a[16][17], b[16][16];
    int x = threadIdx.x % 16, y = threadIdx.x / 16, row = blockIdx.x / 4 * 16 + y, column = blockIdx.x % 4 * 16 + x;
    float sum = 0;
    for (int first = 0; first < 128; first += 16) {
        a[y][x] = in[row * 128 + first + x];
        b[y][x] = in[8192 + (first + y) * 64 + column];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum = fmaf(a[y][k], b[k][x], sum);
        __syncthreads();
    }
    out[row * 64 + column] = sum;
}

// case: wmma_product 4 128 0 f16 16384
KERNEL wmma_product(const half* in, float* out) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> c;
    int row = blockIdx.x * 16, column = threadIdx.x / 32 * 16;
    fill_fragment(c, 0);
    for (int k = 0; k < 128; k += 16) {
        load_matrix_sync(a, in + row * 128 + k, 128);
        load_matrix_sync(b, in + 8192 + column * 128 + k, 128);
        mma_sync(c, a, b, c);
    }
    // Much code counts on where the elements of an accumulator are.
    for (int i = 0; i < c.num_elements; i++) c.x[i] = __fadd_rn(c.x[i], threadIdx.x % 32 * 8 + i);
    store_matrix_sync(out + row * 64 + column, c, 64, mem_row_major);
}

// case: histogram 6 96 0 u32 1028
KERNEL histogram(const unsigned char* in, unsigned* out) {
    __shared__ unsigned bins[256];
    for (int i = threadIdx.x; i < 256; i += 96) bins[i] = 0;
    __syncthreads();
    for (int i = blockIdx.x * 96 + threadIdx.x; i < 9216; i += 576) {
        unsigned peers = __match_any_sync(~0u, in[i]);
        if (__ffs(peers) - 1 == threadIdx.x % 32) atomicAdd(bins + in[i], __popc(peers));
    }
    int odd = __syncthreads_count(in[threadIdx.x] & 1);
    for (int i = threadIdx.x; i < 256; i += 96) atomicAdd(out + i, bins[i]);
    atomicAdd(out + 256, odd);
}

// All threads take one lock, and then all blocks wait for each other.
// case: lock_and_grid_barrier 20 64 0 u32 128
KERNEL lock_and_grid_barrier(const unsigned* in, volatile unsigned* out) {
    while (atomicCAS((unsigned*)out, 0, 1)) {}
    __threadfence();
    out[1] += in[blockIdx.x * 64 + threadIdx.x];
    __threadfence();
    atomicExch((unsigned*)out, 0);
    __syncthreads();
    if (threadIdx.x) return;
    atomicAdd((unsigned*)out + 2, 1);
    while (out[2] < gridDim.x) __nanosleep(100);
    out[3 + blockIdx.x] = out[1];
}
