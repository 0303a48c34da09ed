//! The BN254 Montgomery product on the FP64 pipe, which multiplies 52-bit limbs where the integer pipe takes 32.
//!
//! As in Emmart's method, one rounded-down product gives the high half of two limbs' product, and an `fma` that
//! subtracts this gives the low half. The halves are summed as integers, in one 64-bit column for each limb.
//!
//! Nothing is converted on the way. The bits of an integer below 2⁵³, read as an `f64`, are that many times 2⁻¹⁰⁷⁴,
//! and GPUs take such subnormal numbers at full speed. So one factor and all the results count in that tiny unit.
//!
//! What limits the speed is the register file, which gives a warp one 64-bit operand per cycle. So the code spends
//! instructions and constants wherever that saves reading a register.

use core::array;

use ptx_example_kernels::montgomery::MODULUS;
use ptx_runtime::{ptx, unroll};

/// A number as five 52-bit limbs, lowest first.
pub type Limbs = [u64; 5];

const MASK: u64 = (1 << 52) - 1;
const RADIX: f64 = (1u64 << 52) as f64;

const PRIME: Limbs = split(MODULUS, 0);
/// −1 / `PRIME`, modulo 2⁵².
const NEGATIVE_INVERSE: u64 = 0x20782e4866389;
/// 1 / 2⁵², modulo `PRIME`.
const INVERSE_RADIX: Limbs = [0xc93a3dee22c55, 0xe15f4ea250777, 0x37f0b49e7cd63, 0x2079e650a0895, 0x6234192d7a1];

/// 2¹⁰⁴ units. The last place of a product plus this is worth 2⁵², so its mantissa is the product's high half.
const BIAS: u64 = 53 << 52;
/// 1.5 × 2¹⁰⁵ units, which does the same for a product of either sign. The last place is then worth 2⁵³.
const SIGNED_BIAS: u64 = 54 << 52 | 1 << 51;

/// What the biases add up to in each column.
const COLUMN_BIAS: [u64; 10] = {
    let mut sums = [0; 10];
    let mut n = 0;
    while n < 25 {
        let (i, j) = (n / 5, n % 5);
        sums[i + j + 1] += if i < j { BIAS + 2 * SIGNED_BIAS } else { BIAS };
        n += 1;
    }
    sums
};

/// `words << shift` as limbs, for a `shift` of at most 4.
#[inline(always)]
pub const fn split(words: [u32; 8], shift: u32) -> Limbs {
    const fn pair(words: [u32; 8], i: usize) -> u64 {
        words[2 * i] as u64 | (words[2 * i + 1] as u64) << 32
    }
    let [a, b, c, d] = [pair(words, 0), pair(words, 1), pair(words, 2), pair(words, 3)];
    [
        a << shift & MASK,
        (a >> (52 - shift) | b << (12 + shift)) & MASK,
        (b >> (40 - shift) | c << (24 + shift)) & MASK,
        (c >> (28 - shift) | d << (36 + shift)) & MASK,
        d >> (16 - shift),
    ]
}

/// The words of a number that is less than twice the modulus, fully reduced.
#[inline(always)]
pub fn reduce([a, b, c, d, e]: Limbs) -> [u32; 8] {
    let pairs = [a | b << 52, b >> 12 | c << 40, c >> 24 | d << 28, d >> 36 | e << 16];
    let words: [u32; 8] = array::from_fn(|i| (pairs[i / 2] >> (i % 2 * 32)) as u32);
    let mut difference = [0u32; 8];
    ptx! {
        sub.cc.u32 difference[0], words[0], MODULUS[0];
        for i in 1..8 { subc.cc.u32 difference[i], words[i], MODULUS[i]; }
    }
    if difference[7].cast_signed() < 0 { words } else { difference }
}

/// `a + b`, wrapping. LLVM would reorder a `+`; in the order written, ptxas pairs the terms into `IADD3`.
#[inline(always)]
fn sum(a: u64, b: u64) -> u64 {
    let d;
    ptx! { add.u64 d, a, b; }
    d
}

/// The carry into column `k`, less the column's bias. The two have no word in common, so this takes no instruction.
#[inline(always)]
fn unbiased(k: usize, carry: u64) -> u64 {
    let term;
    ptx! { mov.b64 term, {carry as u32, (COLUMN_BIAS[k].wrapping_neg() >> 32) as u32}; }
    term
}

/// The halves of `a * b`, with `bias` still in the high one.
#[inline(always)]
fn halves(a: f64, b: f64, bias: u64) -> (u64, u64) {
    let (low, high): (f64, f64);
    ptx! {
        .reg .f64 minus_high;
        fma.rz.f64 high, a, b, f64::from_bits(bias);
        sub.rn.f64 minus_high, f64::from_bits(bias), high;
        fma.rz.f64 low, a, b, minus_high;
    }
    (low.to_bits(), high.to_bits())
}

/// The halves of `limb * constant`. A scaled constant needs no bias: the product underflows to its high half.
#[inline(always)]
fn halves_by_constant(limb: u64, constant: u64) -> (u64, u64) {
    let (a, b) = (f64::from_bits(limb), constant as f64);
    let (low, high): (f64, f64);
    ptx! {
        .reg .f64 minus_high;
        mul.rz.f64 high, a, (b / RADIX);
        mul.rz.f64 minus_high, high, (-RADIX);
        fma.rz.f64 low, a, b, minus_high;
    }
    (low.to_bits(), high.to_bits())
}

/// The columns of `a * b` plus [`COLUMN_BIAS`], from 15 products in place of 25.
///
/// `a[i]b[j] + a[j]b[i]` is `a[i]b[i] + a[j]b[j] + (a[i] - a[j])(b[j] - b[i])`. So each product on the diagonal counts
/// in five columns in a row, and two running sums add them all.
#[inline(always)]
fn columns(a: Limbs, b: Limbs) -> [u64; 10] {
    let (a, b) = (a.map(f64::from_bits), b.map(|limb| f64::from_bits(limb | RADIX.to_bits()) - RADIX));
    let mut diagonal = [0u64; 6];
    for i in 0..5 {
        let (low, high) = halves(a[i], b[i], BIAS);
        diagonal[i] += low;
        diagonal[i + 1] += high;
    }
    let mut columns = [0u64; 10];
    (columns[0], columns[9]) = (diagonal[0], diagonal[5]);
    for k in 1..5 {
        columns[k] = sum(columns[k - 1], diagonal[k]);
        columns[9 - k] = sum(columns[10 - k], diagonal[5 - k]);
    }
    for i in 0..5 {
        for j in i + 1..5 {
            let (low, high) = halves(a[i] - a[j], b[j] - b[i], SIGNED_BIAS);
            columns[i + j] = columns[i + j].wrapping_add(low);
            columns[i + j + 1] = columns[i + j + 1].wrapping_add(high << 1);
        }
    }
    columns
}

/// `a * b / 2²⁶⁰` modulo the prime p, but not fully reduced: it is less than `1.13 p + a * b / 2²⁶⁰`.
#[inline(always)]
pub fn multiply(a: Limbs, b: Limbs) -> Limbs {
    let mut columns = columns(a, b);
    let mut add = |k: usize, term: u64| {
        columns[k] = sum(columns[k], term);
        columns[k]
    };
    let mut carry = 0;
    // A limb is worth itself times 1 / 2⁵² one column up. That clears four columns with no multiple to work out.
    for i in 0..4 {
        let column = add(i, unbiased(i, carry));
        carry = column >> 52;
        unroll::<5>(|j| {
            let (low, high) = halves_by_constant(column & MASK, INVERSE_RADIX[j]);
            add(i + j + 1, low);
            add(i + j + 2, high);
        });
    }
    // The fifth takes Montgomery's step, which keeps the result small. Its first low half only rounds the column up.
    let column = add(4, unbiased(4, carry));
    carry = (column + MASK) >> 52;
    let multiple = column.wrapping_mul(NEGATIVE_INVERSE) & MASK;
    unroll::<5>(|j| {
        let (low, high) = halves_by_constant(multiple, PRIME[j]);
        add(4 + j, low);
        add(5 + j, high);
    });
    array::from_fn(|k| {
        let column = add(5 + k, unbiased(5 + k, carry));
        carry = column >> 52;
        if k < 4 { column & MASK } else { column }
    })
}
