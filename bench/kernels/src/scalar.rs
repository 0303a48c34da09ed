//! The small examples again: in plain Rust, and as chains in registers, where memory can't hide a wasted instruction.

use ptx_example_kernels::add128::{Limbs, add};
use ptx_example_kernels::reduce::THREADS;
use ptx_runtime::{int, kernel, ptx, shared, thread, unroll};

#[inline(always)]
fn plain_add(a: Limbs, b: Limbs) -> Limbs {
    let number = |limbs: Limbs| limbs.iter().rfold(0, |number, &limb| number << 32 | u128::from(limb));
    let sum = number(a).wrapping_add(number(b));
    [0, 32, 64, 96].map(|shift| (sum >> shift) as u32)
}

#[inline(always)]
fn plain_multiply_add(a: u32, b: u32, c: u64) -> u64 {
    (u64::from(a) * u64::from(b)).wrapping_add(c)
}

/// Takes 10,000 steps, 100 to each turn of the loop, as the CUDA C++ does.
#[inline(always)]
fn chain<T: Copy>(mut state: T, step: impl Fn(T) -> T) -> T {
    for _ in 0..100 {
        unroll::<100>(|_| state = step(state));
    }
    state
}

macro_rules! elementwise {
    ($($name:ident($($input:ident: $type:ty),*) -> $output:ty = $value:expr;)*) => {$(
        /// # Safety
        ///
        /// Each pointer must be to `n` elements.
        #[kernel]
        pub unsafe fn $name($($input: *const $type,)* out: *mut $output, n: u32) {
            let i = thread::index_1d();
            if i < n {
                $(let $input = unsafe { *$input.add(i as usize) };)*
                let value = $value;
                unsafe { *out.add(i as usize) = value };
            }
        }
    )*};
}

elementwise! {
    plain_add128(a: Limbs, b: Limbs) -> Limbs = plain_add(a, b);
    plain_mad_wide(a: u32, b: u32, c: u64) -> u64 = plain_multiply_add(a, b, c);

    add128_chain(a: Limbs, b: Limbs) -> Limbs = chain((a, b), |(a, b)| (add(a, b), a)).0;
    plain_add128_chain(a: Limbs, b: Limbs) -> Limbs = chain((a, b), |(a, b)| (plain_add(a, b), a)).0;
    mad_wide_chain(b: u32, c: u64) -> u64 = chain(c, |c| int::mad_wide((c >> 32) as u32, b, c));
    plain_mad_wide_chain(b: u32, c: u64) -> u64 = chain(c, |c| plain_multiply_add((c >> 32) as u32, b, c));
}

/// The block reduction with no shuffles, which plain Rust lacks: a tree in shared memory.
///
/// # Safety
///
/// As for [`ptx_example_kernels::reduce::reduce`].
#[kernel(max_threads = 256)]
pub unsafe fn plain_reduce(values: *const u32, sums: *mut u32, n: u32) {
    let partial = shared!([u32; THREADS as usize]);
    let (i, me) = (thread::index_1d(), thread::thread_idx_x() as usize);
    unsafe {
        let mut sum = if i < n { *values.add(i as usize) } else { 0 };
        partial.at(me).write(sum);
        for half in [128, 64, 32, 16, 8, 4, 2, 1] {
            ptx! { bar.sync 0; }
            if me < half {
                sum = sum.wrapping_add(partial.at(me + half).read());
                partial.at(me).write(sum);
            }
        }
        if me == 0 {
            *sums.add(thread::block_idx_x() as usize) = sum;
        }
    }
}
