//! Rust constants that become immediates.

/// A type whose constants may stand in an integer slot that also takes floats of `FLOAT_BITS` bits, or of none.
#[diagnostic::on_unimplemented(
    message = "this constant must be an integer, found `{Self}`",
    label = "expected an integer"
)]
pub trait Constant<const FLOAT_BITS: u32>: Copy {
    const IS_SIGNED: bool = false;
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<const FLOAT_BITS: u32> Constant<FLOAT_BITS> for $type {
            const IS_SIGNED: bool = <$type>::MIN != 0;
        }
    )*};
}

integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

#[diagnostic::do_not_recommend]
impl<const FLOAT_BITS: u32> Constant<FLOAT_BITS> for bool {}
#[diagnostic::do_not_recommend]
impl Constant<32> for f32 {}
#[diagnostic::do_not_recommend]
impl Constant<64> for f64 {}

/// The value of an integer, or the bits of a float. Trait methods can't be `const`, so this goes by size.
pub const fn immediate<const FLOAT_BITS: u32, T: Constant<FLOAT_BITS>>(value: T) -> i128 {
    const fn bits<T, Bits: Copy>(value: &T) -> Bits {
        // SAFETY: `T` is one of the primitives above, and `Bits` an integer of its size.
        unsafe { core::mem::transmute_copy(value) }
    }
    let unsigned: u128 = match size_of::<T>() {
        1 => bits::<T, u8>(&value) as u128,
        2 => bits::<T, u16>(&value) as u128,
        4 => bits::<T, u32>(&value) as u128,
        8 => bits::<T, u64>(&value) as u128,
        _ => bits(&value),
    };
    let spare = 128 - 8 * size_of::<T>();
    match T::IS_SIGNED {
        true => (unsigned << spare).cast_signed() >> spare,
        false if unsigned > i128::MAX.cast_unsigned() => i128::MAX,
        false => unsigned.cast_signed(),
    }
}

/// Whether `value` is in one of the `(first, last, step)` runs.
pub const fn is_among(value: i128, mut runs: &[(i128, i128, i128)]) -> bool {
    while let [(first, last, step), rest @ ..] = runs {
        if *first <= value && value <= *last && (value - *first) % *step == 0 {
            return true;
        }
        runs = rest;
    }
    false
}
