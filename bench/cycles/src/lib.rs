//! One kernel for each measured instruction, which runs a chain of it in a loop.
//!
//! The crate is built twice, with chains of two lengths. The difference between the two, in time and in machine code,
//! is the instruction's alone.

#![no_std]

pub mod forms;

use ptx_runtime::{ptx, unroll};

const STEPS: usize = if cfg!(feature = "long") { 128 } else { 64 };

/// Room for a thread to hide two values from the optimisers, and in the last element, what it measured: its rounds in
/// the low half, and their cycles in the high one.
pub type Sample = [u64; 5];

#[inline(always)]
fn clock() -> u32 {
    let now;
    ptx! { mov.u32 now, %clock; }
    now
}

#[inline(always)]
fn thread() -> u32 {
    let index;
    ptx! { mov.u32 index, %tid.x; }
    index
}

/// Runs chains of `step` until `window` cycles have passed. All warps stop together, however they are scheduled.
///
/// `step` gets the last two results and a constant. A result that is used twice can't be merged into the next one.
#[inline(always)]
unsafe fn measure<T: Copy>(samples: *mut Sample, window: u32, values: [T; 2], step: impl Fn(T, T, T) -> T) {
    const { assert!(size_of::<[T; 2]>() <= size_of::<[u64; 4]>()) };
    let sample = unsafe { samples.add(thread() as usize) };
    let scratch = sample.cast::<[T; 2]>();
    let start = clock();
    let [mut x, k] = unsafe {
        scratch.write(values);
        ptx! { bar.sync 0; }
        scratch.read()
    };
    let mut y = x;
    let (mut rounds, mut cycles) = (0, 0);
    while cycles < window {
        unroll::<STEPS>(|_| (x, y) = (step(x, y, k), x));
        rounds += 1;
        cycles = clock().wrapping_sub(start);
    }
    unsafe { (*scratch, *sample.cast::<[u32; 2]>().add(4)) = ([x, y], [rounds, cycles]) }
}
