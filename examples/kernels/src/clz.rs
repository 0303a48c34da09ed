//! Counting leading zeros by binary search, with declared registers and guarded instructions.
//!
//! `u32::leading_zeros` is the hardware's `clz`, and faster. This shows a block that has state of its own
//! and makes decisions without branching.

use ptx_runtime::{kernel, ptx, thread};

/// The number of zero bits above the highest one bit; 32 for zero.
#[inline]
pub fn leading_zeros(x: u32) -> u32 {
    let zeros;
    ptx! {
        .reg .pred empty;
        .reg .u32 rest;
        mov.u32 rest, x;
        mov.u32 zeros, 0;
        // If the top 16, 8, 4, 2 or 1 bits are empty, count them and shift them out.
        for step in 0..5 {
            setp.lt.u32 empty, rest, (1 << (32 - (16 >> step)));
            @empty shl.b32 rest, rest, (16 >> step);
            @empty add.u32 zeros, zeros, (16 >> step);
        }
        setp.eq.u32 empty, rest, 0;
        @empty mov.u32 zeros, 32;
    }
    zeros
}

/// `out[i] = x[i].leading_zeros()`.
///
/// # Safety
///
/// Each pointer must be to `n` elements.
#[kernel]
pub unsafe fn clz(x: *const u32, out: *mut u32, n: u32) {
    let i = thread::index_1d();
    if i < n {
        let i = i as usize;
        unsafe { *out.add(i) = leading_zeros(*x.add(i)) };
    }
}
