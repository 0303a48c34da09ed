//! Barriers, collectives and shared memory, in the shapes that raw `asm!` gets wrong.

use ptx_runtime::{SharedPtr, ptx, shared};

/// The threads in a block.
pub const THREADS: u32 = 64;

/// The threads that take part; it splits a warp.
#[inline(always)]
fn limit() -> u32 {
    let threads: u32;
    ptx! { mov.u32 threads, %ntid.x; }
    threads - 24
}

/// Passes a value to the mirrored thread, with the same condition on both sides of `barrier`.
#[inline(always)]
fn mirror(t: u32, tile: SharedPtr<[u32; THREADS as usize]>, barrier: impl Fn()) -> u32 {
    let n = limit();
    let value = if t < n {
        unsafe { tile.at(t as usize).write(3 * t) };
        t + 1
    } else {
        0
    };
    barrier();
    if t < n { unsafe { tile.at((n - 1 - t) as usize).read() + value } } else { 7 }
}

fn mirrored(t: u32) -> u32 {
    let n = THREADS - 24;
    if t < n { 3 * (n - 1 - t) + t + 1 } else { 7 }
}

#[inline(never)]
fn barrier_in_a_call() {
    unsafe {
        ptx! { bar.sync 0; }
    }
}

cases! { |a, b, t|
    a_barrier_between_equal_conditions {
        values![mirror(t, shared!([u32; THREADS as usize]), || unsafe { ptx! { bar.sync 0; } })]
    } == values![mirrored(t)];

    a_barrier_in_a_function_that_is_not_inlined {
        values![mirror(t, shared!([u32; THREADS as usize]), barrier_in_a_call)]
    } == values![mirrored(t)];

    a_shuffle_whose_result_one_lane_uses {
        let d;
        unsafe { ptx! { shfl.sync.bfly.b32 d, (t * 5), 1, 31, -1; } }
        if t & 31 == 0 { values![d, 1] } else { values![0] }
    } == if t & 31 == 0 { values![(t ^ 1) * 5, 1] } else { values![0] };

    two_shared_buffers_from_one_macro_are_distinct {
        macro_rules! two { () => { (shared!([u32; THREADS as usize]), shared!([u32; THREADS as usize])) }; }
        let (first, second) = two!();
        let (first, second) = (first.at(t as usize), second.at(t as usize));
        unsafe {
            first.write(a);
            second.write(b);
            values![first.read(), second.read()]
        }
    } == values![a, b];

    compare_and_swap_takes_128_bits {
        let slot = shared!([u128; THREADS as usize]).at(t as usize);
        let (want, new) = (u128::from(a) << 64 | 1, u128::from(b) << 64 | 2);
        let (old, missed): (u128, u128);
        unsafe {
            slot.write(want);
            let p = slot.to_generic();
            ptx! { atom.cas.b128 old, [p], want, new; atom.cas.b128 missed, [p], want, want; }
        }
        values![old, old >> 64, missed, missed >> 64]
    } == values![1, a, 2, b];
}
