//! Chains of Montgomery products with `carry::montgomery_mul`, and for BN254 on the FP64 pipe too, with the same bits.

use ptx_example_kernels::montgomery::MODULUS;
use ptx_runtime::carry::{Modulus, montgomery_mul};
use ptx_runtime::{kernel, thread};

use crate::fp64::{self, reduce, split};

const BN254: Modulus<8> = Modulus::new(MODULUS);
const BLS12_381: Modulus<12> = Modulus::new([
    0xffffaaab, 0xb9feffff, 0xb153ffff, 0x1eabfffe, 0xf6b0f624, 0x6730d2a0, 0xf38512bf, 0x64774b84, 0x434bacd7,
    0x4b1ba7b6, 0x397fe69a, 0x1a0111ea,
]);

#[inline(always)]
fn bn254(a: [u32; 8], b: [u32; 8]) -> [u32; 8] {
    montgomery_mul(a, b, &BN254)
}

#[inline(always)]
fn bls12_381(a: [u32; 12], b: [u32; 12]) -> [u32; 12] {
    montgomery_mul(a, b, &BLS12_381)
}

/// Multiplies `x` by `y`, `steps` times, which must be even.
#[inline(always)]
fn fixed_factor<T: Copy>(mut x: T, y: T, steps: u32, multiply: fn(T, T) -> T) -> T {
    for _ in 0..steps / 2 {
        x = multiply(multiply(x, y), y);
    }
    x
}

/// Multiplies the last two results, `steps` times, which must be even. No work on a factor can leave this loop.
#[inline(always)]
fn new_factors<T: Copy>(mut x: T, mut y: T, steps: u32, multiply: fn(T, T) -> T) -> T {
    for _ in 0..steps / 2 {
        y = multiply(x, y);
        x = multiply(x, y);
    }
    x
}

macro_rules! chain_kernels {
    ($($(#[$doc:meta])* $name:ident: $limbs:literal = |$x:ident, $y:ident, $steps:ident| $chain:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        ///
        /// Each pointer must be to an element for each thread.
        #[kernel]
        pub unsafe fn $name(a: *const [u32; $limbs], b: *const [u32; $limbs], out: *mut [u32; $limbs], steps: u32) {
            let i = thread::index_1d() as usize;
            let ($x, $y, $steps) = unsafe { (*a.add(i), *b.add(i), steps) };
            let last = $chain;
            unsafe { *out.add(i) = last }
        }
    )*};
}

chain_kernels! {
    /// A chain with a fixed factor, in BN254's base field.
    bn254_fixed_factor: 8 = |x, y, steps| fixed_factor(x, y, steps, bn254);
    /// A chain of new factors, in BN254's base field.
    bn254_new_factors: 8 = |x, y, steps| new_factors(x, y, steps, bn254);
    /// A chain with a fixed factor, in BLS12-381's base field.
    bls12_381_fixed_factor: 12 = |x, y, steps| fixed_factor(x, y, steps, bls12_381);
    /// A chain of new factors, in BLS12-381's base field.
    bls12_381_new_factors: 12 = |x, y, steps| new_factors(x, y, steps, bls12_381);
    /// A chain with a fixed factor, on the FP64 pipe. That divides by 2²⁶⁰ and not 2²⁵⁶, so the factor is 16 `y`.
    fp64_fixed_factor: 8 = |x, y, steps| reduce(fixed_factor(split(x, 0), split(y, 4), steps, fp64::multiply));
    /// A chain of new factors, on the FP64 pipe. Every number is 16 times too large, until a product with 2²⁵⁶.
    fp64_new_factors: 8 = |x, y, steps| {
        let last = new_factors(split(x, 4), split(y, 4), steps, fp64::multiply);
        reduce(fp64::multiply(last, [0, 0, 0, 0, 1 << 48]))
    };
}
