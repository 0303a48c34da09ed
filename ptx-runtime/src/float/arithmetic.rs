//! Arithmetic in a chosen rounding mode.

use super::Round;

/// `f32` or `f64`.
pub trait Float: sealed::Float {}

macro_rules! operations {
    ($($(#[$doc:meta])* $opcode:ident as $method:ident($($source:ident),+);)+) => {
        $(
            $(#[$doc])*
            #[inline(always)]
            pub fn $opcode<T: Float>($($source: T,)+ round: Round) -> T {
                T::$method($($source,)+ round)
            }
        )+

        mod sealed {
            pub trait Float: Copy {
                $(fn $method($($source: Self,)+ round: super::Round) -> Self;)+
            }
        }

        operations!(@ f32 $($opcode $method($($source),+))+);
        operations!(@ f64 $($opcode $method($($source),+))+);
    };
    (@ $ty:ident $($opcode:ident $method:ident($($source:ident),+))+) => {
        impl Float for $ty {}

        impl sealed::Float for $ty {
            $(
                #[inline(always)]
                fn $method($($source: Self,)+ round: Round) -> Self {
                    rounded!(round, $opcode.$ty $($source),+)
                }
            )+
        }
    };
}

operations! {
    /// `a + b`, which is never fused with a product: `add`.
    ///
    /// ```
    /// # use ptx_runtime::float::{self, Round};
    /// assert_eq!(float::add(1.0, 1e-30, Round::Up), 1.0 + f32::EPSILON);
    /// ```
    add as add_rounded(a, b);

    /// `a - b`, which is never fused with a product: `sub`.
    ///
    /// ```
    /// # use ptx_runtime::float::{self, Round};
    /// assert_eq!(float::sub(1.0, 1e-30, Round::Zero), 1.0_f64.next_down());
    /// ```
    sub as sub_rounded(a, b);

    /// `a * b`, which is never fused into a sum: `mul`.
    ///
    /// ```
    /// # use ptx_runtime::float::{self, Round};
    /// assert_eq!(float::mul(f32::MAX, 2.0, Round::Down), f32::MAX);
    /// ```
    mul as mul_rounded(a, b);

    /// `a * b + c`, rounded once: `fma`.
    ///
    /// ```
    /// # use ptx_runtime::float::{self, Round};
    /// assert_eq!(float::fma(f32::MAX, 2.0, -f32::MAX, Round::Nearest), f32::MAX);
    /// ```
    fma as fma_rounded(a, b, c);

    /// `a / b`: `div`.
    ///
    /// ```
    /// # use ptx_runtime::float::{self, Round};
    /// assert_eq!(float::div(1.0_f32, 3.0, Round::Zero), 0.33333331);
    /// ```
    div as div_rounded(a, b);

    /// The square root: `sqrt`.
    ///
    /// ```
    /// # use ptx_runtime::float::{self, Round};
    /// assert_eq!(float::sqrt(2.0, Round::Nearest), core::f64::consts::SQRT_2);
    /// ```
    sqrt as sqrt_rounded(a);
}
