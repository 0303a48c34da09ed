//! Rust constants that become immediates.

pub use crate::__immediate as immediate;

/// The value of an integer or the bits of a float, whose type has been checked, as an `i128`.
#[doc(hidden)]
#[macro_export]
macro_rules! __immediate {
    ($value:ident) => {{
        #[allow(unused_unsafe, trivial_numeric_casts, clippy::unnecessary_cast)]
        let immediate = unsafe { $crate::__private::value_or_bits(&$value, $value as $crate::__private::i128) };
        immediate
    }};
}

/// Trait methods can't be `const`, so a float is known by having other bits than the integer that it is `cast` to.
///
/// # Safety
///
/// `T` must be a primitive number or `bool`.
pub const unsafe fn value_or_bits<T>(value: &T, cast: i128) -> i128 {
    // SAFETY: the sizes are equal, and a number has no uninitialised bytes.
    let (bits, cast_bits) = match size_of::<T>() {
        4 => (unsafe { core::mem::transmute_copy::<T, u32>(value) } as u64, cast as u32 as u64),
        8 => (unsafe { core::mem::transmute_copy::<T, u64>(value) }, cast as u64),
        _ => return cast,
    };
    if bits == cast_bits { cast } else { bits as i128 }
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
