//! 128-bit addition and subtraction, through the carry flag.
//!
//! The flag is invisible to the compiler, so a chain must stay in one block. `ptx!` refuses one that doesn't.

use ptx_runtime::{kernel, ptx, thread};

/// A 128-bit number as 32-bit limbs, the lowest first.
pub type Limbs = [u32; 4];

/// `a + b`, wrapping. This is four machine instructions.
#[inline]
pub fn add(mut a: Limbs, b: Limbs) -> Limbs {
    ptx! {
        add.cc.u32  a[0], a[0], b[0];
        addc.cc.u32 a[1], a[1], b[1];
        addc.cc.u32 a[2], a[2], b[2];
        addc.u32    a[3], a[3], b[3];
    }
    a
}

/// `a - b`, wrapping. The same chain, written as a loop that the macro unrolls.
#[inline]
pub fn subtract(mut a: Limbs, b: Limbs) -> Limbs {
    ptx! {
        sub.cc.u32 a[0], a[0], b[0];
        for i in 1..4 { subc.cc.u32 a[i], a[i], b[i]; }
    }
    a
}

/// `out[i] = a[i] + b[i]`.
///
/// # Safety
///
/// Each pointer must be to `n` elements.
#[kernel]
pub unsafe fn add128(a: *const Limbs, b: *const Limbs, out: *mut Limbs, n: u32) {
    let i = thread::index_1d();
    if i < n {
        let i = i as usize;
        unsafe { *out.add(i) = add(*a.add(i), *b.add(i)) };
    }
}

/// `out[i] = a[i] - b[i]`.
///
/// # Safety
///
/// Each pointer must be to `n` elements.
#[kernel]
pub unsafe fn sub128(a: *const Limbs, b: *const Limbs, out: *mut Limbs, n: u32) {
    let i = thread::index_1d();
    if i < n {
        let i = i as usize;
        unsafe { *out.add(i) = subtract(*a.add(i), *b.add(i)) };
    }
}
