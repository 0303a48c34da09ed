//! Chains of Montgomery products, on the integer pipe and on the FP64 pipe. Both give the same bits.

use ptx_example_kernels::montgomery::multiply;
use ptx_runtime::{kernel, thread};

use crate::fp64::{self, reduce, split};

type Words = [u32; 8];

/// Multiplies `x` by `y`, `steps` times, which must be even.
#[inline(always)]
fn fixed_factor<T: Copy>(mut x: T, y: T, steps: u32, multiply: impl Fn(T, T) -> T) -> T {
    for _ in 0..steps / 2 {
        x = multiply(multiply(x, y), y);
    }
    x
}

/// Multiplies the last two results, `steps` times, which must be even. No work on a factor can leave this loop.
#[inline(always)]
fn new_factors<T: Copy>(mut x: T, mut y: T, steps: u32, multiply: impl Fn(T, T) -> T) -> T {
    for _ in 0..steps / 2 {
        y = multiply(x, y);
        x = multiply(x, y);
    }
    x
}

macro_rules! chain_kernels {
    ($($(#[$doc:meta])* $name:ident = $chain:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        ///
        /// Each pointer must be to an element for each thread.
        #[kernel]
        pub unsafe fn $name(a: *const Words, b: *const Words, out: *mut Words, steps: u32) {
            let i = thread::index_1d() as usize;
            unsafe { *out.add(i) = $chain(*a.add(i), *b.add(i), steps) }
        }
    )*};
}

chain_kernels! {
    /// A chain with a fixed factor, on the integer pipe.
    integer_fixed_factor = |x, y, steps| fixed_factor(x, y, steps, multiply);
    /// A chain of new factors, on the integer pipe.
    integer_new_factors = |x, y, steps| new_factors(x, y, steps, multiply);
    /// A chain with a fixed factor, on the FP64 pipe. That divides by 2²⁶⁰ and not 2²⁵⁶, so the factor is 16 `y`.
    fp64_fixed_factor = |x, y, steps| reduce(fixed_factor(split(x, 0), split(y, 4), steps, fp64::multiply));
    /// A chain of new factors, on the FP64 pipe. Every number is 16 times too large, until a product with 2²⁵⁶.
    fp64_new_factors = |x, y, steps| {
        let last = new_factors(split(x, 4), split(y, 4), steps, fp64::multiply);
        reduce(fp64::multiply(last, [0, 0, 0, 0, 1 << 48]))
    };
}
