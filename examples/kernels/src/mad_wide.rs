//! One instruction: a 32-bit multiplication with a 64-bit result and a 64-bit addend.
//!
//! In a hot loop, use `ptx_runtime::int::mad_wide`. It says the same in a way that ptxas makes shorter.

use ptx_runtime::{kernel, ptx, thread};

/// `a * b + c`, with nothing lost from the product.
///
/// In CUDA C, `c` and the result need the constraint `"l"`, and the others `"r"`. Here the mnemonic says so: make `c` a
/// `u32`, and the error is on `c`.
#[inline]
pub fn multiply_add(a: u32, b: u32, c: u64) -> u64 {
    let d;
    ptx! { mad.wide.u32 d, a, b, c; }
    d
}

/// `out[i] = a[i] * b[i] + c[i]`.
///
/// # Safety
///
/// Each pointer must be to `n` elements.
#[kernel]
pub unsafe fn mad_wide(a: *const u32, b: *const u32, c: *const u64, out: *mut u64, n: u32) {
    let i = thread::index_1d();
    if i < n {
        let i = i as usize;
        unsafe { *out.add(i) = multiply_add(*a.add(i), *b.add(i), *c.add(i)) };
    }
}
