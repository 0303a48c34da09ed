//! Multiplication in the base field of the BN254 curve, the inner loop of many zero-knowledge provers.
//!
//! This shows a long block with loops. `ptx_runtime::carry::montgomery_mul` does the same for any modulus.
//!
//! A number is eight 32-bit words, lowest first. Montgomery's method avoids dividing by the modulus. For each word of
//! `b` it adds `a` times that word to a sum, then adds the multiple of the modulus that makes the sum's lowest word
//! zero, and drops that word.
//!
//! ptxas turns a `madc.lo` and a `madc.hi` of the same factors into one `IMAD.WIDE`, but only if they follow each
//! other in a carry chain. The 64-bit products of neighbouring words overlap, so they can't share a chain. Those of
//! every second word lie end to end, so the sum is kept in two parts, which takes a third of the instructions:
//!
//! ```text
//! word     0      1      2      3      4      5      6      7      8
//! even  [ a[0] * b[i] | a[2] * b[i] | a[4] * b[i] | a[6] * b[i] ]
//! odd          [ a[1] * b[i] | a[3] * b[i] | a[5] * b[i] | a[7] * b[i] ]
//! ```

use ptx_runtime::{kernel, ptx, thread};

/// The field's prime. It has 254 bits, so the sums below have room to spare.
pub const MODULUS: [u32; 8] =
    [0xd87cfd47, 0x3c208c16, 0x6871ca8d, 0x97816a91, 0x8181585d, 0xb85045b6, 0xe131a029, 0x30644e72];

/// −1 / `MODULUS`, modulo 2³².
const NEGATIVE_INVERSE: u32 = 0xe4866389;

/// `a * b / 2²⁵⁶` modulo [`MODULUS`]. Both factors must be less than the modulus, and so is the result.
#[inline(always)]
pub fn multiply(a: [u32; 8], b: [u32; 8]) -> [u32; 8] {
    let mut product = [0; 8];
    ptx! {
        // The sum is `even + (odd << 32) + stray`.
        .reg .u32 even<8>, odd<8>, stray, multiple, unused, difference<8>;
        .reg .pred is_negative;
        mov.u32 stray, 0;
        for j in 0..8 {
            mov.u32 even[j], 0;
            mov.u32 odd[j], 0;
        }

        for i in 0..8 {
            // Add `a * b[i]`. What carries out of word 0 goes on into `odd`, which starts at word 1.
            add.cc.u32 even[0], even[0], stray;
            for j in (0..8).step_by(2) {
                madc.lo.cc.u32 odd[j], a[j + 1], b[i], odd[j];
                madc.hi.cc.u32 odd[j + 1], a[j + 1], b[i], odd[j + 1];
            }
            add.cc.u32 unused, 0, 0; // Clears the carry, and costs nothing.
            for j in (0..8).step_by(2) {
                madc.lo.cc.u32 even[j], a[j], b[i], even[j];
                madc.hi.cc.u32 even[j + 1], a[j], b[i], even[j + 1];
            }
            addc.u32 odd[7], odd[7], 0;

            // Add the multiple of the modulus that makes `even[0]` zero.
            mul.lo.u32 multiple, even[0], const { NEGATIVE_INVERSE };
            add.cc.u32 unused, 0, 0;
            for j in (0..8).step_by(2) {
                madc.lo.cc.u32 odd[j], MODULUS[j + 1], multiple, odd[j];
                madc.hi.cc.u32 odd[j + 1], MODULUS[j + 1], multiple, odd[j + 1];
            }
            add.cc.u32 unused, 0, 0;
            for j in (0..8).step_by(2) {
                madc.lo.cc.u32 even[j], MODULUS[j], multiple, even[j];
                madc.hi.cc.u32 even[j + 1], MODULUS[j], multiple, even[j + 1];
            }
            addc.u32 odd[7], odd[7], 0;

            // Drop that word, so that the parts change places. These moves only rename registers.
            mov.u32 stray, even[1];
            for j in 0..6 {
                mov.u32 even[j], odd[j];
                mov.u32 odd[j], even[j + 2];
            }
            for j in 6..8 {
                mov.u32 even[j], odd[j];
                mov.u32 odd[j], 0;
            }
        }

        // Join the parts. The sum is less than twice the modulus, so one subtraction reduces it.
        add.cc.u32 even[0], even[0], stray;
        for j in 1..8 { addc.cc.u32 even[j], even[j], odd[j - 1]; }
        sub.cc.u32 difference[0], even[0], MODULUS[0];
        for j in 1..8 { subc.cc.u32 difference[j], even[j], MODULUS[j]; }
        setp.lt.s32 is_negative, difference[7], 0;
        for j in 0..8 { selp.u32 product[j], even[j], difference[j], is_negative; }
    }
    product
}

/// Sets `out[i]` to the Montgomery product of `a[i]` and `b[i]`, with one thread for each `i`.
///
/// # Safety
///
/// Each pointer must be to `n` elements.
#[kernel]
pub unsafe fn montgomery(a: *const [u32; 8], b: *const [u32; 8], out: *mut [u32; 8], n: u32) {
    let i = thread::index_1d();
    if i < n {
        let i = i as usize;
        unsafe { *out.add(i) = multiply(*a.add(i), *b.add(i)) };
    }
}
