// The product of ptx_runtime::carry::montgomery_mul, as it is written in CUDA C++, for a modulus with a spare bit and an
// even number of words.

#include <cstdint>

template <int N> struct Words {
    uint32_t word[N];
};

struct Bn254 {
    static constexpr int N = 8;
    static constexpr uint32_t NEGATIVE_INVERSE = 0xe4866389;
    __device__ static constexpr Words<N> modulus() {
        return {{0xd87cfd47, 0x3c208c16, 0x6871ca8d, 0x97816a91, 0x8181585d, 0xb85045b6, 0xe131a029, 0x30644e72}};
    }
};

struct Bls12_381 {
    static constexpr int N = 12;
    static constexpr uint32_t NEGATIVE_INVERSE = 0xfffcfffd;
    __device__ static constexpr Words<N> modulus() {
        return {{0xffffaaab, 0xb9feffff, 0xb153ffff, 0x1eabfffe, 0xf6b0f624, 0x6730d2a0, 0xf38512bf, 0x64774b84,
                 0x434bacd7, 0x4b1ba7b6, 0x397fe69a, 0x1a0111ea}};
    }
};

// The carry flag passes from one statement to the next, so each is volatile.
#define CARRY(op, d, a, b) asm volatile(op ".u32 %0, %1, %2;" : "=r"(d) : "r"(a), "r"(b))
#define CLEAR_CARRY() asm volatile("{ .reg .u32 unused; add.cc.u32 unused, 0, 0; }")

// Adds every second word of `a`, times `b`, to `sum`, with the carry flag in and out.
template <int N> __device__ __forceinline__ void chain(uint32_t *sum, const uint32_t *a, uint32_t b) {
#pragma unroll
    for (int j = 0; j < N; j += 2) {
        asm volatile("madc.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                     : "+r"(sum[j]), "+r"(sum[j + 1])
                     : "r"(a[j]), "r"(b));
    }
}

// Adds `a * b` to both parts of the sum. The carry flag goes into `odd`.
template <int N> __device__ __forceinline__ void row(uint32_t *even, uint32_t *odd, const Words<N> &a, uint32_t b) {
    chain<N>(odd, a.word + 1, b);
    CLEAR_CARRY();
    chain<N>(even, a.word, b);
    CARRY("addc", odd[N - 1], odd[N - 1], 0);
}

template <typename Field, int N> __device__ __forceinline__ Words<N> multiply(const Words<N> &a, const Words<N> &b) {
    const Words<N> p = Field::modulus();
    uint32_t even[N] = {}, odd[N] = {}, stray = 0;
#pragma unroll
    for (int i = 0; i < N; i++) {
        if (i == 0) CLEAR_CARRY();
        else CARRY("add.cc", even[0], even[0], stray);
        row(even, odd, a, b.word[i]);
        CLEAR_CARRY();
        row(even, odd, p, even[0] * Field::NEGATIVE_INVERSE);
        stray = even[1];
#pragma unroll
        for (int j = 0; j < N; j++) {
            even[j] = odd[j];
            odd[j] = j < N - 2 ? even[j + 2] : 0;
        }
    }
    Words<N> product;
    CARRY("add.cc", even[0], even[0], stray);
#pragma unroll
    for (int j = 1; j < N; j++) CARRY("addc.cc", even[j], even[j], odd[j - 1]);
    CARRY("sub.cc", product.word[0], even[0], p.word[0]);
#pragma unroll
    for (int j = 1; j < N; j++) CARRY("subc.cc", product.word[j], even[j], p.word[j]);
    const bool is_negative = int32_t(product.word[N - 1]) < 0;
#pragma unroll
    for (int j = 0; j < N; j++) product.word[j] = is_negative ? even[j] : product.word[j];
    return product;
}

template <typename Field, int N> __device__ __forceinline__ Words<N> fixed_factor(Words<N> x, Words<N> y, uint32_t steps) {
    for (uint32_t step = 0; step < steps; step += 2) x = multiply<Field>(multiply<Field>(x, y), y);
    return x;
}

template <typename Field, int N> __device__ __forceinline__ Words<N> new_factors(Words<N> x, Words<N> y, uint32_t steps) {
    for (uint32_t step = 0; step < steps; step += 2) {
        y = multiply<Field>(x, y);
        x = multiply<Field>(x, y);
    }
    return x;
}

#define KERNEL(name, chain, Field)                                                                             \
    extern "C" __global__ void name(const Words<Field::N> *a, const Words<Field::N> *b, Words<Field::N> *out, \
                                    uint32_t steps) {                                                          \
        const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;                                              \
        out[i] = chain<Field>(a[i], b[i], steps);                                                              \
    }

KERNEL(bn254_fixed_factor, fixed_factor, Bn254)
KERNEL(bn254_new_factors, new_factors, Bn254)
KERNEL(bls12_381_fixed_factor, fixed_factor, Bls12_381)
KERNEL(bls12_381_new_factors, new_factors, Bls12_381)
