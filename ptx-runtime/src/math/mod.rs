//! std's methods of `f32` and `f64` that `core` lacks, and those that CUDA adds.
//!
//! ```
//! use ptx_runtime::math::*;
//!
//! fn gelu(x: f32) -> f32 {
//!     x * x.normcdf()
//! }
//!
//! assert!((gelu(1.0) - 0.841_344_7).abs() < 1e-6);
//! ```
//!
//! On a GPU they are CUDA's own, from libdevice, with the accuracy that CUDA documents. Those that are exact are one
//! instruction or a few, and need no libdevice. [`float`](crate::float) has faster, rougher ones. Anywhere else, std's
//! are used, so results may differ from a GPU's in their last bits.

#[cfg(not(target_arch = "nvptx64"))]
mod cpu;

mod sealed {
    pub trait Sealed: Copy {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// Declares the trait and its two implementations. Each function has its name in C, and may have another on the CPU.
macro_rules! functions {
    (
        from_std { $($(#[$doc:meta])* $name:ident($($argument:ident: $ty:ty),*) = $c:literal;)* }
        from_cuda { $($(#[$extra_doc:meta])* $extra:ident($($extra_argument:ident: $extra_ty:ty),*);)* }
        composed { $($(#[$composed_doc:meta])* $composed:ident($($parameters:tt)*) -> $result:ty $body:block)* }
    ) => {
        /// The methods. Only `f32` and `f64` have them.
        #[diagnostic::on_unimplemented(
            message = "`math` has functions of `f32` and `f64`, but not of `{Self}`",
            label = "convert this to one of those"
        )]
        pub trait FloatMath: sealed::Sealed {
            $($(#[$doc])* #[must_use] fn $name(self $(, $argument: $ty)*) -> Self;)*
            $($(#[$composed_doc])* #[must_use] fn $composed($($parameters)*) -> $result;)*
            $($(#[$extra_doc])* #[must_use] fn $extra(self $(, $extra_argument: $extra_ty)*) -> Self;)*
        }

        macro_rules! implement {
            ($float:ty, $suffix:literal) => {
                #[diagnostic::do_not_recommend]
                impl FloatMath for $float {
                    $(#[inline(always)] fn $name(self $(, $argument: $ty)*) -> Self {
                        #[cfg(target_arch = "nvptx64")]
                        return libdevice!($float, $c, $suffix, self $(, $argument)*);
                        #[cfg(not(target_arch = "nvptx64"))]
                        <$float>::$name(self $(, $argument)*)
                    })*
                    $(#[inline(always)] fn $composed($($parameters)*) -> $result $body)*
                    $(#[inline(always)] fn $extra(self $(, $extra_argument: $extra_ty)*) -> Self {
                        #[cfg(target_arch = "nvptx64")]
                        return libdevice!($float, stringify!($extra), $suffix, self $(, $extra_argument)*);
                        #[cfg(not(target_arch = "nvptx64"))]
                        { cpu::$extra(self.into() $(, $extra_argument.into())*) as Self }
                    })*
                }
            };
        }
        implement!(f32, "f");
        implement!(f64, "");
    };
}

/// Calls a function of libdevice's, whose parameters are all of the float's type but for one called `exponent`.
#[cfg(target_arch = "nvptx64")]
macro_rules! libdevice {
    (@type $float:ty, exponent) => { i32 };
    (@type $float:ty, $other:ident) => { $float };
    ($float:ty, $name:expr, $suffix:literal, $first:expr $(, $argument:ident)*) => {{
        unsafe extern "C" {
            #[link_name = concat!("__nv_", $name, $suffix)]
            safe fn function(first: $float $(, $argument: libdevice!(@type $float, $argument))*) -> $float;
        }
        function($first $(, $argument)*)
    }};
}

functions! {
    from_std {
        /// The greatest whole number that is not greater. It is exact.
        floor() = "floor";
        /// The least whole number that is not less. It is exact.
        ceil() = "ceil";
        /// The nearest whole number, with a tie going away from zero. It is exact.
        round() = "round";
        /// The nearest whole number, with a tie going to the even one. It is exact, and faster than `round`.
        round_ties_even() = "rint";
        /// The whole part. It is exact.
        trunc() = "trunc";
        /// `self * a + b`, rounded once. Rust never fuses those operators by itself, so this is also faster.
        mul_add(a: Self, b: Self) = "fma";
        /// The square root, correctly rounded.
        sqrt() = "sqrt";
        /// The cube root.
        cbrt() = "cbrt";
        /// The length of the vector `(self, other)`.
        hypot(other: Self) = "hypot";
        /// A whole power.
        powi(exponent: i32) = "powi";
        /// Any power.
        powf(n: Self) = "pow";
        /// e to this power.
        exp() = "exp";
        /// 2 to this power.
        exp2() = "exp2";
        /// `self.exp() - 1.0`, accurate near zero.
        exp_m1() = "expm1";
        /// The natural logarithm.
        ln() = "log";
        /// The logarithm to base 2.
        log2() = "log2";
        /// The logarithm to base 10.
        log10() = "log10";
        /// `(1.0 + self).ln()`, accurate near zero.
        ln_1p() = "log1p";
        /// The sine of an angle in radians.
        sin() = "sin";
        /// The cosine of an angle in radians.
        cos() = "cos";
        /// The tangent of an angle in radians.
        tan() = "tan";
        /// The inverse sine.
        asin() = "asin";
        /// The inverse cosine.
        acos() = "acos";
        /// The inverse tangent.
        atan() = "atan";
        /// The angle of the vector `(other, self)`.
        atan2(other: Self) = "atan2";
        /// The hyperbolic sine.
        sinh() = "sinh";
        /// The hyperbolic cosine.
        cosh() = "cosh";
        /// The hyperbolic tangent.
        tanh() = "tanh";
        /// The inverse hyperbolic sine.
        asinh() = "asinh";
        /// The inverse hyperbolic cosine.
        acosh() = "acosh";
        /// The inverse hyperbolic tangent.
        atanh() = "atanh";
    }
    from_cuda {
        /// 1 over the square root.
        rsqrt();
        /// 1 over the cube root.
        rcbrt();
        /// 1 over the length of the vector `(self, other)`.
        rhypot(other: Self);
        /// 10 to this power.
        exp10();
        /// The number times a power of 2.
        ldexp(exponent: i32);
        /// What is left after taking away the nearest multiple of `other`. It is exact.
        remainder(other: Self);
        /// The sine of π times the number.
        sinpi();
        /// The cosine of π times the number.
        cospi();
        /// The error function.
        erf();
        /// 1 minus the error function.
        erfc();
        /// `erfc`, times e to the number's square.
        erfcx();
        /// The inverse of `erf`.
        erfinv();
        /// The inverse of `erfc`.
        erfcinv();
        /// The standard normal distribution's chance of a value below the number.
        normcdf();
        /// The inverse of `normcdf`.
        normcdfinv();
        /// The gamma function.
        tgamma();
        /// The natural logarithm of the gamma function's magnitude.
        lgamma();
    }
    composed {
        /// What is left without the whole part. It is exact.
        fract(self) -> Self {
            self - self.trunc()
        }
        /// The logarithm to any base.
        log(self, base: Self) -> Self {
            self.ln() / base.ln()
        }
        /// The sine and the cosine.
        sin_cos(self) -> (Self, Self) {
            (self.sin(), self.cos())
        }
        /// The whole quotient that goes with `rem_euclid`.
        div_euclid(self, divisor: Self) -> Self {
            let quotient = (self / divisor).trunc();
            if self % divisor < 0.0 { quotient - divisor.signum() } else { quotient }
        }
        /// The least remainder that is not negative.
        rem_euclid(self, divisor: Self) -> Self {
            let remainder = self % divisor;
            if remainder < 0.0 { remainder + divisor.abs() } else { remainder }
        }
    }
}
