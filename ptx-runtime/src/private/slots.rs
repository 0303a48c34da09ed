//! Which Rust types may stand in which slot. ptx-expand's `rust_types` module picks the slot, and words the error.

use super::{Probe, Slot, Takes};
use crate::{SharedPtr, bf16, f16};

/// Each slot lists its usual type first, and after `for T` the types that are generic.
macro_rules! slots {
    ($($slot:ident($usual:ty $(, $other:ty)*) $(for T ($($generic:ty),+))?;)*) => {$(
        pub struct $slot;

        impl Slot for $slot {
            type Bits = u128;
            type Usual = $usual;
        }

        impl $slot {
            #[inline(always)]
            pub fn of<T>(value: &T) -> Probe<'_, T, $usual> {
                Probe::new(value)
            }
        }

        impl Takes<$usual> for $slot {}
        $(impl Takes<$other> for $slot {})*
        $($(impl<T> Takes<$generic> for $slot {})+)?
    )*};
}

slots! {
    Pred(bool);
    U8(u8);
    U16(u16);
    U32(u32) for T (SharedPtr<T>);
    U64(u64, usize) for T (*const T, *mut T);
    S8(i8);
    S16(i16);
    S32(i32);
    S64(i64, isize);
    B8(u8, i8);
    B16(u16, i16, f16, bf16, [u8; 2]);
    B32(u32, i32, f32, [f16; 2], [bf16; 2], [u16; 2], [i16; 2], [u8; 4], [i8; 4]) for T (SharedPtr<T>);
    B64(u64, i64, usize, isize, f64, [f32; 2]) for T (*const T, *mut T);
    B128(u128, i128);
    F32(f32);
    F64(f64);
    F16(f16, u16);
    Bf16(bf16, u16);
    Tf32(f32, u32);
    F16x2([f16; 2], u32);
    Bf16x2([bf16; 2], u32);
    F32x2([f32; 2], u64);
    U16x2([u16; 2], u32);
    S16x2([i16; 2], u32);
    U8x2([u8; 2], u16);
    U8x4([u8; 4], u32);
    S8x4([i8; 4], u32);

    WideU8(u8, u16, u32, u64, usize);
    WideU16(u16, u32, u64, usize);
    WideU32(u32, u64, usize) for T (SharedPtr<T>);
    WideS8(i8, i16, i32, i64, isize);
    WideS16(i16, i32, i64, isize);
    WideS32(i32, i64, isize);
    WideB8(u8, i8, u16, i16, u32, i32, u64, i64, usize, isize);
    WideB16(u16, i16, f16, bf16, [u8; 2], u32, i32, u64, i64, usize, isize);
    WideB32(u32, i32, f32, [f16; 2], [bf16; 2], [u16; 2], [i16; 2], [u8; 4], [i8; 4], u64, i64, usize, isize) for T (SharedPtr<T>);

    Pointer(u64) for T (*const T, *mut T);
    MutPointer(u64) for T (*mut T);
    Raw32(u32);
    Raw64(u64);

    Immediate(i128, bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
    Immediate32(i128, bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32);
    Immediate64(i128, bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f64);
}
