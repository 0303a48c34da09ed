//! What the generic wrappers know about a number. It is private, which seals the traits built on it.

use crate::__private::Scalar;
use crate::{bf16, f16};

/// A primitive number.
pub trait Number: Scalar + bytemuck::Pod {
    /// Whether it is a signed integer.
    const SIGNED: bool;
    /// Whether it is a float.
    const FLOAT: bool;
}

macro_rules! numbers {
    ($signed:literal, $float:literal: $($type:ty)*) => {$(
        impl Number for $type {
            const SIGNED: bool = $signed;
            const FLOAT: bool = $float;
        }
    )*};
}

numbers!(false, false: u8 u16 u32 u64 u128);
numbers!(false, true: f16 bf16 f32 f64);
numbers!(true, false: i8 i16 i32 i64 i128);

/// Converts between integers as `as` does, and takes a float by its bits.
#[inline(always)]
pub(crate) fn cast<A: Scalar, B: Scalar>(value: A) -> B {
    B::from_register(value.to_register())
}

/// Implements a marker trait for each type.
macro_rules! implement {
    ($trait:ident for $($type:ty),*) => { $(impl $trait for $type {})* };
}
pub(crate) use implement;

/// Defines wrappers of three `u32`s, each with a doc example from its arguments and result.
macro_rules! ternary {
    ($(
        $(#[$doc:meta])*
        $name:ident($a:ident, $b:ident, $c:ident) = [$($mnemonic:tt)+], $arguments:tt => $result:literal;
    )*) => {$(
        $(#[$doc])*
        ///
        /// ```
        #[doc = concat!("# use ", module_path!(), "::*;")]
        #[doc = concat!("assert_eq!(", stringify!($name), stringify!($arguments), ", ", stringify!($result), ");")]
        /// ```
        #[inline(always)]
        pub fn $name($a: u32, $b: u32, $c: u32) -> u32 {
            let result;
            $crate::ptx! { $($mnemonic)+ result, $a, $b, $c; }
            result
        }
    )*};
}
pub(crate) use ternary;
