// The small examples and their chains, as they are written in CUDA C++ with inline PTX.

#include <cstdint>

struct Limbs {
    uint32_t limb[4];
};

__device__ __forceinline__ Limbs add(Limbs a, Limbs b) {
    asm("add.cc.u32 %0, %0, %4; addc.cc.u32 %1, %1, %5; addc.cc.u32 %2, %2, %6; addc.u32 %3, %3, %7;"
        : "+r"(a.limb[0]), "+r"(a.limb[1]), "+r"(a.limb[2]), "+r"(a.limb[3])
        : "r"(b.limb[0]), "r"(b.limb[1]), "r"(b.limb[2]), "r"(b.limb[3]));
    return a;
}

__device__ __forceinline__ uint64_t multiply_add(uint32_t a, uint32_t b, uint64_t c) {
    uint64_t d;
    asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(d) : "r"(a), "r"(b), "l"(c));
    return d;
}

// The same in the two instructions that ptxas makes one IMAD.WIDE.
__device__ __forceinline__ uint64_t multiply_add_by_halves(uint32_t a, uint32_t b, uint64_t c) {
    asm("{ .reg .b32 low, high; mov.b64 {low, high}, %0;"
        "mad.lo.cc.u32 low, %1, %2, low; madc.hi.u32 high, %1, %2, high; mov.b64 %0, {low, high}; }"
        : "+l"(c)
        : "r"(a), "r"(b));
    return c;
}

__device__ __forceinline__ uint32_t warp_sum(uint32_t value) {
#pragma unroll
    for (int lanes = 16; lanes > 0; lanes /= 2) {
        uint32_t other;
        asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(other) : "r"(value), "r"(lanes));
        value += other;
    }
    return value;
}

__device__ __forceinline__ uint32_t index_1d() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <typename Step> __device__ __forceinline__ void chain(Step step) {
    for (int turn = 0; turn < 100; turn++) {
#pragma unroll
        for (int i = 0; i < 100; i++) step();
    }
}

extern "C" {

__global__ void add128(const Limbs *a, const Limbs *b, Limbs *out, uint32_t n) {
    if (uint32_t i = index_1d(); i < n) out[i] = add(a[i], b[i]);
}

__global__ void mad_wide(const uint32_t *a, const uint32_t *b, const uint64_t *c, uint64_t *out, uint32_t n) {
    if (uint32_t i = index_1d(); i < n) out[i] = multiply_add(a[i], b[i], c[i]);
}

__global__ void __launch_bounds__(256) reduce(const uint32_t *values, uint32_t *sums, uint32_t n) {
    __shared__ uint32_t warp_sums[8];
    const uint32_t i = index_1d(), me = threadIdx.x;
    uint32_t sum = warp_sum(i < n ? values[i] : 0);
    if (me % 32 == 0) warp_sums[me / 32] = sum;
    __syncthreads();
    if (me < 32) {
        sum = warp_sum(me < 8 ? warp_sums[me] : 0);
        if (me == 0) sums[blockIdx.x] = sum;
    }
}

__global__ void add128_chain(const Limbs *a, const Limbs *b, Limbs *out, uint32_t n) {
    if (uint32_t i = index_1d(); i < n) {
        Limbs x = a[i], y = b[i];
        chain([&] {
            const Limbs sum = add(x, y);
            y = x;
            x = sum;
        });
        out[i] = x;
    }
}

__global__ void mad_wide_chain(const uint32_t *b, const uint64_t *c, uint64_t *out, uint32_t n) {
    if (uint32_t i = index_1d(); i < n) {
        uint64_t x = c[i];
        chain([&, factor = b[i]] { x = multiply_add_by_halves(x >> 32, factor, x); });
        out[i] = x;
    }
}
}
