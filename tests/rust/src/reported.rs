//! Rust that reaches what public reports say LLVM or ptxas gets wrong.
//!
//! FuzzX is the list of ptxas's faults in SemiAnalysisAI/FuzzX.

use core::array::from_fn;
use core::hint::black_box;
use core::sync::atomic::Ordering::{AcqRel, Acquire};
use core::sync::atomic::{AtomicI8, AtomicU16};

use ptx_runtime::{bf16, f16, kernel};

use crate::index;

/// A function of two words, which may also use some memory. It is aligned so that accesses can be joined.
pub type Case = fn(u64, u64, &mut Memory);

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct Memory(pub [u64; 40]);

impl Memory {
    fn view<T: bytemuck::Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.0)
    }

    fn put<const N: usize>(&mut self, words: [u64; N]) {
        self.0[..N].copy_from_slice(&words);
    }
}

/// Gives each function a kernel of the same name, and lists them.
macro_rules! cases {
    ($(fn $name:ident $parameters:tt $body:block)*) => {
        $(#[inline(always)] fn $name $parameters $body)*

        pub const CASES: &[(&str, Case)] = &[$((stringify!($name), $name)),*];

        pub mod kernels {
            use super::{Memory, index, kernel};

            $(#[kernel]
            pub unsafe fn $name(inputs: *const [u64; 2], memory: *mut Memory) {
                let ([a, b], memory) = unsafe { (*inputs.add(index()), &mut *memory.add(index())) };
                unsafe { core::hint::assert_unchecked((&raw const *memory).is_aligned()) };
                super::$name(a, b, memory);
            })*
        }
    };
}

/// Rust doesn't say which NaN arithmetic gives.
fn bits(float: impl Into<f64>) -> u64 {
    Some(float.into()).filter(|float| !float.is_nan()).map_or(u64::MAX, f64::to_bits)
}

#[inline(never)]
fn odd_sizes(small: [u8; 3], medium: [u8; 7], large: [u32; 3]) -> ([u8; 3], [u16; 3]) {
    ([small[2], medium[6], large[2] as u8], [small[0].into(), medium[3].into(), large[1] as u16])
}

#[inline(never)]
#[expect(improper_ctypes_definitions, reason = "C's convention is what passes it by value")]
extern "C" fn change_own_copy(mut words: [u64; 5], at: usize) -> u64 {
    words[at % 5] = 7;
    words[at / 5 % 5]
}

// pytorch/pytorch#190973, and FuzzX m003. It takes operands that are the kernel's own parameters.
pub fn negated_maximum(a: i32, b: i32) -> i32 {
    a.wrapping_neg().max(a.wrapping_mul(b)).max(b)
}

#[kernel]
pub unsafe fn negated_maximum_of_parameters(a: i32, b: i32, out: *mut i32) {
    unsafe { *out = negated_maximum(a, b) };
}

cases! {
    // llvm/llvm-project#201165
    fn guarded_shift(a: u64, b: u64, memory: &mut Memory) {
        let low = a as u32;
        memory.put([
            if b < 64 { a << b } else { 0 },
            if b > 63 { 0 } else { a >> b },
            (if b < 32 { low << b } else { 0 }).into(),
            (if b < 16 { low as u16 >> b } else { 0 }).into(),
            if b < 64 { (!a).unbounded_shl(b as u32) } else { 0 },
        ]);
    }

    // llvm/llvm-project#187000
    fn truth_as_bfloat(a: u64, b: u64, memory: &mut Memory) {
        memory.view()[0] = bf16::from_f32(-i32::from(a < b) as f32).to_bits();
        memory.view()[4] = bf16::from_f32(-i32::from((a > b) ^ (b > 40)) as f32).to_bits();
    }

    // The generated program 680
    fn truth_as_float(a: u64, b: u64, memory: &mut Memory) {
        memory.view()[0] = i32::from(a < b) as f32;
        memory.view()[1] = f64::from(u8::from(a > b));
    }

    // The generated program 587
    fn float_as_short(a: u64, b: u64, memory: &mut Memory) {
        let (single, double) = (f32::from_bits(a as u32), f64::from_bits(b));
        memory.put([(single as u16).into(), single as i16 as u64, (double as u16).into(), double as i8 as u64]);
    }

    // The generated program 1467
    fn branch_on_copied_sign(a: u64, b: u64, memory: &mut Memory) {
        let bits = f32::from_bits(a as u32).copysign(f32::from_bits(b as u32)).to_bits();
        if bits == 0 {
            memory.0[1] = b / (a | 1);
        } else {
            memory.0[0] = bits.into();
        }
    }

    // llvm/llvm-project#200718
    fn float_as_truth(a: u64, b: u64, memory: &mut Memory) {
        let (single, double) = (f32::from_bits(a as u32), f64::from_bits(b));
        let unit = if (0.0..2.0).contains(&single) { unsafe { single.to_int_unchecked::<u8>() } } else { 0 };
        memory.put([(single as u32).min(1).into(), (double as i32).clamp(-1, 0) as u64, (unit & 1 == 1).into()]);
    }

    // llvm/llvm-project#159530
    fn nan_as_integer(a: u64, b: u64, memory: &mut Memory) {
        let (single, double) = (f32::from_bits(a as u32), f64::from_bits(b));
        memory.put([single as u64, single as i64 as u64, double as u64, double as i32 as u64, double as u8 as u64]);
    }

    // llvm/llvm-project#176624
    fn chosen_float(a: u64, b: u64, memory: &mut Memory) {
        let (single, double) = (f32::from_bits(a as u32), f64::from_bits(b));
        memory.put([
            (if single < 1.0 { single } else { 1.0 }).to_bits().into(),
            (if double > 2.0 { double } else { 2.0 }).to_bits(),
            (if single > 3.0 { 3.0 } else { single }).to_bits().into(),
            (if double < 4.0 { 4.0 } else { double }).to_bits(),
        ]);
    }

    // llvm/llvm-project#160482, and FuzzX m057 and m060
    fn negated_short(a: u64, b: u64, memory: &mut Memory) {
        let [first, second, third] = [a as i16, b as i16, (a ^ b) as i16];
        memory.view::<i32>()[..3].copy_from_slice(
            &[first.wrapping_neg(), second.wrapping_abs(), third.saturating_neg()].map(i32::from),
        );
    }

    // llvm/llvm-project#183851 and pytorch/pytorch#190973
    fn greatest_magnitude(a: u64, b: u64, memory: &mut Memory) {
        memory.put([(a as i32).wrapping_abs().max((b as i32).wrapping_abs()) as u64, (a as i64).unsigned_abs()]);
    }

    // triton-lang/triton#11581, and FuzzX m054
    fn packed_sums(_: u64, _: u64, memory: &mut Memory) {
        for short in &mut memory.view::<u16>()[..8] {
            *short = short.wrapping_mul(9).wrapping_add(1) % 1000;
        }
    }

    // llvm/llvm-project#130862
    fn signed_fields(a: u64, b: u64, memory: &mut Memory) {
        let (narrow, wide) = (a as i32, b as i64);
        memory.put([((narrow & -0x1_0000) >> 20) as u64, ((narrow & 0x7fff_0000) >> 20) as u64, (wide >> 60 & 0xff) as u64]);
    }

    // llvm/llvm-project#110025
    fn rotations(a: u64, b: u64, memory: &mut Memory) {
        let (count, both) = (b as u32, u128::from(a) << 64 | u128::from(b));
        let rotated = both.rotate_left(count);
        memory.put([a.rotate_left(count), a.rotate_right(35), (both >> 13) as u64, rotated as u64, (rotated >> 64) as u64]);
    }

    // llvm/llvm-project#81308 and llvm/llvm-project#128853
    fn packed_bytes(_: u64, _: u64, memory: &mut Memory) {
        let bytes: [i8; 8] = from_fn(|at| memory.view()[at]);
        memory.view()[16..20].copy_from_slice(&from_fn::<i8, 4, _>(|at| -i8::from(bytes[at] > bytes[at + 4])));
        memory.view()[4..6].copy_from_slice(&[f64::from(bytes[0]), f64::from(bytes[1])]);
    }

    // llvm/llvm-project#72672
    fn widened_halves(_: u64, _: u64, memory: &mut Memory) {
        let halves: [f32; 8] = from_fn(|at| f16::from_bits(memory.view()[at]).to_f32());
        memory.put(halves.map(bits));
    }

    // llvm/llvm-project#163838
    fn resized_pairs(_: u64, _: u64, memory: &mut Memory) {
        let widened: [i32; 2] = from_fn(|at| memory.view::<i16>()[at].into());
        let narrowed: [u8; 2] = from_fn(|at| memory.view::<u32>()[2 + at] as u8);
        memory.view()[4..6].copy_from_slice(&widened);
        memory.view()[32..34].copy_from_slice(&narrowed);
    }

    // llvm/llvm-project#138034
    fn byte_as_wide(a: u64, _: u64, memory: &mut Memory) {
        let byte = memory.view::<u8>()[a as usize % 64];
        memory.view::<i128>()[4..6].copy_from_slice(&[byte.into(), byte.cast_signed().into()]);
    }

    // llvm/llvm-project#201177
    fn overlapping_copy(_: u64, _: u64, memory: &mut Memory) {
        let words: [u64; 32] = from_fn(|at| memory.0[at]);
        memory.0[1..33].copy_from_slice(&words);
    }

    // llvm/llvm-project#200469
    fn move_between_spaces(a: u64, b: u64, memory: &mut Memory) {
        let mut own = [a; 8];
        unsafe { core::ptr::copy(memory.0.as_ptr(), own.as_mut_ptr(), b as usize % 8) };
        memory.0[9] = own[a as usize % 8];
    }

    // llvm/llvm-project#55764
    fn odd_parameters(a: u64, b: u64, memory: &mut Memory) {
        let large = [a as u32, b as u32, (b >> 32) as u32];
        let (bytes, shorts) = odd_sizes(from_fn(|at| a.to_le_bytes()[at]), from_fn(|at| b.to_le_bytes()[at]), large);
        memory.view()[..3].copy_from_slice(&bytes);
        memory.view()[4..7].copy_from_slice(&shorts);
    }

    // llvm/llvm-project#129188
    fn changed_parameter(a: u64, b: u64, memory: &mut Memory) {
        let words = [a, b, !a, !b, a ^ b];
        memory.put([change_own_copy(words, a as usize), black_box(words)[a as usize % 5]]);
    }

    // llvm/llvm-project#201184 and llvm/llvm-project#197135
    fn wide_table(a: u64, _: u64, memory: &mut Memory) {
        memory.view()[0] = match a % 5 {
            0 => 1_u128 << 64,
            1 => 3,
            2 => (1 << 64) + 9,
            3 => 77,
            _ => u64::MAX.into(),
        };
    }

    // llvm/llvm-project#61408 and llvm/llvm-project#120220
    fn narrow_exchanges(a: u64, b: u64, memory: &mut Memory) {
        let (byte, short) = (memory.view::<i8>()[1], memory.view::<u16>()[3]);
        let start = memory.0.as_mut_ptr();
        let cells = unsafe { (AtomicI8::from_ptr(start.cast::<i8>().add(1)), AtomicU16::from_ptr(start.cast::<u16>().add(3))) };
        let results = [
            cells.0.compare_exchange(byte ^ (a as i8 & 1), b as i8, AcqRel, Acquire).is_ok().into(),
            cells.0.fetch_max(a as i8, AcqRel) as u64,
            cells.1.compare_exchange(short, a as u16, AcqRel, Acquire).is_ok().into(),
            cells.1.fetch_sub(b as u16, AcqRel).into(),
        ];
        memory.0[1..5].copy_from_slice(&results);
    }

    // FuzzX m003
    fn falling_maximum(a: u64, b: u64, memory: &mut Memory) {
        let (step, mut value, mut greatest) = (a as i32, b as i32, 0);
        for _ in 0..4 {
            value = value.wrapping_sub(step);
            greatest = greatest.max(value);
        }
        memory.view()[0] = greatest;
    }

    // FuzzX m020
    fn mixed_extremes(a: u64, b: u64, memory: &mut Memory) {
        memory.view()[0] = ((a as u32) << 26 | 24).max(b as u32).cast_signed().min(0);
    }

    // FuzzX m022 and m028
    fn negated_rotation(a: u64, b: u64, memory: &mut Memory) {
        let (first, second) = (a as u32, b as u32);
        memory.view()[0] = first.wrapping_neg().rotate_left(28).wrapping_add(1);
        memory.view()[2] = first.wrapping_sub(second.rotate_right(19));
        memory.view()[4] = (second.wrapping_neg() >> 4 | first << 28).wrapping_add(second);
    }

    // FuzzX m040 and m043
    fn negated_then_shifted(a: u64, b: u64, memory: &mut Memory) {
        let (first, second) = (a as u32, b as u32);
        memory.view()[0] = (first.wrapping_mul(second).wrapping_neg() >> 5).wrapping_add(first);
        memory.view()[2] = (second.wrapping_neg() >> 9).wrapping_add(first);
    }
}
