//! Tensor cores for one warp: 8 × 8 matrices to and from shared memory, and their products.
//!
//! A matrix is spread over the warp, and each thread's *fragment* of it is an array of 32-bit registers. Of an 8 × 8
//! matrix of 16-bit elements, lane `l` holds columns `2 * (l % 4)` and the next of row `l / 4`. Other elements pack into
//! the same four bytes. A product takes each [`Register`] as its bits, or as an array of elements.
//!
//! ```no_run
//! use ptx_runtime::{SharedPtr, bf16, mma, warp};
//!
//! /// A × Bᵀ, for A of 16 rows and B of 8.
//! unsafe fn product(a: SharedPtr<[bf16; 16]>, b: SharedPtr<[bf16; 16]>) -> [f32; 4] {
//!     let lane = warp::lane_id() as usize;
//!     unsafe {
//!         let a = mma::ldmatrix(a.add(lane % 16).at(lane / 16 * 8));
//!         let b = mma::ldmatrix(b.add(lane % 8).at(lane / 8 % 2 * 8));
//!         mma::mma::<bf16>(a, b, [0.0; 4])
//!     }
//! }
//! ```

use bytemuck::Pod;

use crate::ptx;
use crate::{SharedPtr, bf16, f16};

/// Runs `ldmatrix` or `stmatrix` on as many matrices as `$fragments`, of length `N`, has registers.
macro_rules! counted {
    ($fragments:ident, [$($mnemonic:tt)+] $($operands:tt)+) => {{
        const { assert!(matches!(N, 1 | 2 | 4), "one, two or four matrices move at a time") };
        // SAFETY: the caller of the wrapper vouches for the warp and its addresses.
        unsafe {
            if let Ok($fragments) = <&mut [u32; 1]>::try_from($fragments.as_mut_slice()) {
                ptx! { $($mnemonic)+.sync.aligned.m8n8.x1.shared.b16 $($operands)+; }
            } else if let Ok($fragments) = <&mut [u32; 2]>::try_from($fragments.as_mut_slice()) {
                ptx! { $($mnemonic)+.sync.aligned.m8n8.x2.shared.b16 $($operands)+; }
            } else if let Ok($fragments) = <&mut [u32; 4]>::try_from($fragments.as_mut_slice()) {
                ptx! { $($mnemonic)+.sync.aligned.m8n8.x4.shared.b16 $($operands)+; }
            }
        }
    }};
}

/// Loads one, two or four 8 × 8 matrices: `ldmatrix`. Lanes `8 * i` to `8 * i + 7` give the rows of matrix `i`.
///
/// `bytemuck::cast` turns the registers into elements, and back for `stmatrix`.
///
/// # Safety
///
/// The whole warp makes this same call. In each lane, `row` is aligned to 16 bytes and valid for reading as many.
#[inline(always)]
pub unsafe fn ldmatrix<T, const N: usize>(row: SharedPtr<T>) -> [u32; N] {
    let mut fragments = [0; N];
    counted!(fragments, [ldmatrix] * fragments, [row]);
    fragments
}

/// [`ldmatrix`], transposing each matrix of 16-bit elements: `ldmatrix.trans`.
///
/// # Safety
///
/// As for [`ldmatrix`].
#[inline(always)]
pub unsafe fn ldmatrix_trans<T, const N: usize>(row: SharedPtr<T>) -> [u32; N] {
    let mut fragments = [0; N];
    counted!(fragments, [ldmatrix.trans] * fragments, [row]);
    fragments
}

/// Stores one, two or four 8 × 8 matrices: `stmatrix`. Lanes `8 * i` to `8 * i + 7` give the rows of matrix `i`.
///
/// # Safety
///
/// The whole warp makes this same call. In each lane that gives one, `row` is aligned to 16 bytes and valid for writing
/// as many.
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
#[inline(always)]
pub unsafe fn stmatrix<T, const N: usize>(row: SharedPtr<T>, mut fragments: [u32; N]) {
    counted!(fragments, [stmatrix][row], *fragments);
}

/// [`stmatrix`], transposing each matrix of 16-bit elements: `stmatrix.trans`.
///
/// # Safety
///
/// As for [`stmatrix`].
#[cfg(any(ptx_sm = "90", not(ptx_build = "2")))]
#[inline(always)]
pub unsafe fn stmatrix_trans<T, const N: usize>(row: SharedPtr<T>, mut fragments: [u32; N]) {
    counted!(fragments, [stmatrix.trans][row], *fragments);
}

/// Transposes an 8 × 8 matrix of 16-bit elements: `movmatrix`.
///
/// # Safety
///
/// The whole warp makes this same call.
#[inline(always)]
pub unsafe fn movmatrix(fragment: u32) -> u32 {
    let transposed;
    unsafe {
        ptx! { movmatrix.sync.aligned.m8n8.trans.b16 transposed, fragment; }
    }
    transposed
}

/// The bits of an 8-bit float with four bits of exponent and three of mantissa.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct E4m3(pub u8);

/// The bits of an 8-bit float with five bits of exponent and two of mantissa.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct E5m2(pub u8);

/// An element of the matrices that tensor cores multiply. `f32` is taken as tf32, which has ten bits of mantissa.
pub trait Element: sealed::Element {
    /// The type in which products add up.
    type Sum;

    #[doc(hidden)]
    unsafe fn mma(a: [u32; 4], b: [u32; 2], c: [Self::Sum; 4]) -> [Self::Sum; 4];
}

/// One register of a fragment of `T`: a `u32`, or the elements themselves, as in `[f16; 2]`.
pub trait Register<T>: Pod + sealed::Register<T> {}

mod sealed {
    pub trait Element {}
    pub trait Register<T> {}
}

impl<T> Register<T> for u32 {}
impl<T> sealed::Register<T> for u32 {}

macro_rules! registers {
    ($($element:ty: $register:ty),+) => {$(
        impl Register<$element> for $register {}
        impl sealed::Register<$element> for $register {}
    )+};
}

registers!(f16: [f16; 2], bf16: [bf16; 2], f32: f32, i8: [i8; 4], u8: [u8; 4]);

macro_rules! elements {
    ($($sm:literal: $element:ty => $sum:ty, $($mnemonic:ident).+;)+) => {$(
        impl sealed::Element for $element {}

        #[cfg(any(ptx_sm = $sm, not(ptx_build = "2")))]
        impl Element for $element {
            type Sum = $sum;

            #[inline(always)]
            unsafe fn mma(a: [u32; 4], b: [u32; 2], c: [$sum; 4]) -> [$sum; 4] {
                let d;
                unsafe { ptx! { mma.sync.aligned.row.col.$($mnemonic).+ d, a, b, c; } }
                d
            }
        }
    )+};
}

elements! {
    "80": f16 => f32, m16n8k16.f32.f16.f16.f32;
    "80": bf16 => f32, m16n8k16.f32.bf16.bf16.f32;
    "80": f32 => f32, m16n8k8.f32.tf32.tf32.f32;
    "80": i8 => i32, m16n8k32.s32.s8.s8.s32;
    "80": u8 => i32, m16n8k32.s32.u8.u8.s32;
    "89": E4m3 => f32, m16n8k32.f32.e4m3.e4m3.f32;
    "89": E5m2 => f32, m16n8k32.f32.e5m2.e5m2.f32;
}

/// A × Bᵀ + C, where A has 16 rows of 32 bytes and B has 8: `mma.m16n8k16` for 16-bit elements, else `k8` or `k32`.
///
/// Each register of `a` and `b` is one matrix of [`ldmatrix`]. Those of `a` are A's upper left, lower left, upper right
/// and lower right, and those of `b` are B's left and right. Of C and the result, lane `l` holds columns `2 * (l % 4)` and
/// the next, in row `l / 4` and then in the row eight below. [`E4m3`] and [`E5m2`] need sm_89.
///
/// # Safety
///
/// The whole warp makes this same call.
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
#[inline(always)]
pub unsafe fn mma<T: Element>(a: [impl Register<T>; 4], b: [impl Register<T>; 2], c: [T::Sum; 4]) -> [T::Sum; 4] {
    unsafe { T::mma(bytemuck::cast(a), bytemuck::cast(b), c) }
}

/// A × Bᵀ + C, where A and B have 8 rows of 4: `mma.m8n8k4.f64`.
///
/// Lane `l` holds column `l % 4` in row `l / 4` of A and of B. Of C and the result, it holds columns `2 * (l % 4)` and the
/// next in that row.
///
/// # Safety
///
/// The whole warp makes this same call.
#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
#[inline(always)]
pub unsafe fn mma_f64(a: f64, b: f64, c: [f64; 2]) -> [f64; 2] {
    let d;
    unsafe {
        ptx! { mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 d, {a}, {b}, c; }
    }
    d
}
