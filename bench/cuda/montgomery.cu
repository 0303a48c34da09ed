// The integer Montgomery product of examples/kernels, as it is written in CUDA C++.

#include <cstdint>

struct Words {
    uint32_t word[8];
};

__device__ constexpr Words modulus() {
    return {{0xd87cfd47, 0x3c208c16, 0x6871ca8d, 0x97816a91, 0x8181585d, 0xb85045b6, 0xe131a029, 0x30644e72}};
}

constexpr uint32_t NEGATIVE_INVERSE = 0xe4866389;

// The carry flag passes from one statement to the next, so each is volatile.
#define CARRY(op, d, a, b) asm volatile(op ".u32 %0, %1, %2;" : "=r"(d) : "r"(a), "r"(b))
#define CLEAR_CARRY() asm volatile("{ .reg .u32 unused; add.cc.u32 unused, 0, 0; }")

// Adds every second word of `a`, times `b`, to `sum`, with the carry flag in and out.
__device__ __forceinline__ void chain(uint32_t *sum, const uint32_t *a, uint32_t b) {
#pragma unroll
    for (int j = 0; j < 8; j += 2) {
        asm volatile("madc.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                     : "+r"(sum[j]), "+r"(sum[j + 1])
                     : "r"(a[j]), "r"(b));
    }
}

// Adds `a * b` to both parts of the sum. The carry flag goes into `odd`.
__device__ __forceinline__ void row(uint32_t *even, uint32_t *odd, const Words &a, uint32_t b) {
    chain(odd, a.word + 1, b);
    CLEAR_CARRY();
    chain(even, a.word, b);
    CARRY("addc", odd[7], odd[7], 0);
}

__device__ __forceinline__ Words multiply(const Words &a, const Words &b) {
    const Words p = modulus();
    uint32_t even[8] = {}, odd[8] = {}, stray = 0;
#pragma unroll
    for (int i = 0; i < 8; i++) {
        CARRY("add.cc", even[0], even[0], stray);
        row(even, odd, a, b.word[i]);
        CLEAR_CARRY();
        row(even, odd, p, even[0] * NEGATIVE_INVERSE);
        stray = even[1];
#pragma unroll
        for (int j = 0; j < 8; j++) {
            even[j] = odd[j];
            odd[j] = j < 6 ? even[j + 2] : 0;
        }
    }
    Words product;
    CARRY("add.cc", even[0], even[0], stray);
#pragma unroll
    for (int j = 1; j < 8; j++) CARRY("addc.cc", even[j], even[j], odd[j - 1]);
    CARRY("sub.cc", product.word[0], even[0], p.word[0]);
#pragma unroll
    for (int j = 1; j < 8; j++) CARRY("subc.cc", product.word[j], even[j], p.word[j]);
    const bool is_negative = int32_t(product.word[7]) < 0;
#pragma unroll
    for (int j = 0; j < 8; j++) product.word[j] = is_negative ? even[j] : product.word[j];
    return product;
}

extern "C" __global__ void fixed_factor(const Words *a, const Words *b, Words *out, uint32_t steps) {
    const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    Words x = a[i];
    const Words y = b[i];
    for (uint32_t step = 0; step < steps; step += 2) x = multiply(multiply(x, y), y);
    out[i] = x;
}

extern "C" __global__ void new_factors(const Words *a, const Words *b, Words *out, uint32_t steps) {
    const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    Words x = a[i], y = b[i];
    for (uint32_t step = 0; step < steps; step += 2) {
        y = multiply(x, y);
        x = multiply(x, y);
    }
    out[i] = x;
}
