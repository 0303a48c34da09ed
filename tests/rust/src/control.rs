use core::hint::black_box;

use ptx_runtime::{kernel, shared, thread, warp};

trait Step {
    fn go(&self);
}

struct Barrier;

impl Step for Barrier {
    fn go(&self) {
        thread::sync_threads();
    }
}

/// Even threads hand a number to odd ones of another warp, across `step`.
#[inline(always)]
unsafe fn hand_over(out: *mut u32, step: impl Fn()) {
    let (index, tile) = (thread::thread_idx_x() as usize, shared!([u32; 64]));
    let is_even = index.is_multiple_of(2);
    unsafe {
        if is_even {
            tile.at(index).write(index as u32 + 100);
        }
        step();
        if !is_even {
            *out.add(index) = tile.at(63 - index).read();
        }
    }
}

#[kernel]
pub unsafe fn barrier_through_dyn(out: *mut u32) {
    let step: &dyn Step = black_box(&Barrier);
    unsafe { hand_over(out, || step.go()) };
}

#[kernel]
pub unsafe fn barrier_through_pointer(out: *mut u32) {
    let step: fn() = black_box(|| Barrier.go());
    unsafe { hand_over(out, step) };
}

#[kernel]
pub unsafe fn checked_then_shuffled(words: &[u32], out: *mut u32) {
    unsafe { *out.add(crate::index()) = warp::warp_shuffle_xor(u32::MAX, words[crate::index()], 1, 32).0 };
}

#[kernel]
pub unsafe fn iterators(words: &[u32; 4], out: *mut u32) {
    for byte in words[0].to_le_bytes() {
        unsafe { out.add(byte.into()).write_volatile(1) };
    }
    for (index, (a, b)) in words.map(|word| word + 1).into_iter().zip([3, 5, 7, 9]).enumerate() {
        unsafe { out.add(index).write_volatile(a * b) };
    }
    for step in 1..=3 {
        unsafe { out.write_volatile(words[3 - step]) };
    }
}

#[kernel]
#[allow(clippy::needless_range_loop, reason = "the indices are the point")]
pub unsafe fn accumulators(steps: u32, data: *mut [[f32; 64]; 2]) {
    let mut acc = [[0.0_f32; 64]; 2];
    for step in 0..steps {
        let x = (step + warp::lane_id() % 2) as f32;
        for r in 0..2 {
            for c in 0..64 {
                acc[r][c] = acc[r][c] * x + unsafe { warp::warp_shuffle_idx(u32::MAX, x + r as f32, c as u32, 32).0 };
            }
        }
    }
    unsafe { *data.add(crate::index()) = acc };
}
