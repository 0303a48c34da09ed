use ptx_runtime::math::FloatMath;
use ptx_runtime::{bf16, f16, kernel};

use crate::index;

/// Lists the functions, each with the error that CUDA documents for `f32` and `f64`, in units in the last place.
macro_rules! functions {
    (|$a:ident, $b:ident| $($name:ident($($argument:expr),*) $single:literal $double:literal,)*) => {
        pub const FUNCTIONS: &[(&str, [u64; 2])] = &[$((stringify!($name), [$single, $double])),*];

        pub fn every_function<T: FloatMath>($a: T, $b: T) -> [T; FUNCTIONS.len()] {
            [$($a.$name($($argument),*)),*]
        }
    };
}

// CUDA has no `powi` or `log`. Their bounds follow from their steps.
functions! { |a, b|
    floor() 0 0, ceil() 0 0, round() 0 0, round_ties_even() 0 0, trunc() 0 0, fract() 0 0, mul_add(b, a) 0 0,
    sqrt() 0 0, rem_euclid(b) 0 0, remainder(b) 0 0, ldexp(-70) 0 0, powi(3) 2 2, log(b) 5 5,
    cbrt() 1 1, hypot(b) 3 2, powf(b) 4 2, exp() 2 1, exp2() 2 1, exp_m1() 1 1, ln() 1 1, log2() 1 1, log10() 2 1,
    ln_1p() 1 1, sin() 2 2, cos() 2 2, tan() 4 2, asin() 2 2, acos() 2 2, atan() 2 2, atan2(b) 3 2, sinh() 3 2,
    cosh() 2 1, tanh() 2 1, asinh() 3 3, acosh() 4 3, atanh() 3 2, rsqrt() 2 1, rcbrt() 1 1, rhypot(b) 2 1,
    exp10() 2 1, sinpi() 1 2, cospi() 1 2, erf() 2 2, erfc() 4 5, erfcx() 4 4, erfinv() 2 5, erfcinv() 4 6,
    normcdf() 5 5, normcdfinv() 5 8, tgamma() 5 10, lgamma() 6 4,
}

#[kernel(instances(math_f32 = <f32>, math_f64 = <f64>))]
pub unsafe fn math<T: FloatMath>(pairs: *const [T; 2], out: *mut [T; FUNCTIONS.len()]) {
    unsafe {
        let [a, b] = *pairs.add(index());
        *out.add(index()) = every_function(a, b);
    }
}

#[kernel]
pub unsafe fn composed(pairs: *const [f32; 2], out: *mut [f32; 3]) {
    unsafe {
        let [a, b] = *pairs.add(index());
        let (sine, cosine) = FloatMath::sin_cos(a);
        *out.add(index()) = [FloatMath::div_euclid(a, b), sine - FloatMath::sin(a), cosine - FloatMath::cos(a)];
    }
}

#[kernel]
pub unsafe fn exact(x: *mut [f32; 4]) {
    unsafe {
        let [a, b, c, d] = *x;
        *x = [FloatMath::sqrt(a), FloatMath::floor(b), FloatMath::mul_add(a, b, c), libm::ceilf(d)];
    }
}

/// Lists the functions of `libm` that are replaced, each with the error that the crate allows itself.
macro_rules! from_libm {
    (|$a:ident, $b:ident| $($single:ident $double:ident($($argument:expr),*) $error:literal,)*) => {
        pub const FROM_LIBM: &[(&str, u64)] = &[$((stringify!($single), $error)),*];

        pub fn libm_doubles($a: f64, $b: f64) -> [f64; FROM_LIBM.len()] {
            [$(libm::$double($($argument),*)),*]
        }

        #[kernel]
        pub unsafe fn libm_singles(pairs: *const [f32; 2], out: *mut [f32; FROM_LIBM.len()]) {
            unsafe {
                let [$a, $b] = *pairs.add(index());
                *out.add(index()) = [$(libm::$single($($argument),*)),*];
            }
        }
    };
}

from_libm! { |a, b|
    sqrtf sqrt(a) 0, roundf round(a) 0, fmaf fma(a, b, a) 0, expf exp(a) 1, exp2f exp2(a) 1, exp10f exp10(a) 6,
    expm1f expm1(a) 1, logf log(a) 1, log2f log2(a) 1, log1pf log1p(a) 1, sinf sin(a) 1, cosf cos(a) 1, tanf tan(a) 1,
    tanhf tanh(a) 2, acoshf acosh(a) 4, erfcf erfc(a) 4, hypotf hypot(a, b) 1,
}

#[kernel]
pub unsafe fn libm_exp(x: *mut f32) {
    unsafe { *x.add(index()) = libm::expf(*x.add(index())) };
}

/// A crate from the registry, which reaches `libm` through `num-traits`.
pub fn complex(re: f32, im: f32) -> [f32; 4] {
    let z = num_complex::Complex::new(re, im);
    let (first, second) = (z.exp() * z.sqrt(), z.ln() + z.cos());
    [first.re, first.im, second.re, second.im]
}

#[kernel]
pub unsafe fn complex_numbers(pairs: *const [f32; 2], out: *mut [f32; 4]) {
    unsafe {
        let [re, im] = *pairs.add(index());
        *out.add(index()) = complex(re, im);
    }
}

/// Each result as an `f32`, which holds it exactly.
pub fn halves([a, b]: [u16; 2], wide: f32) -> [f32; 14] {
    macro_rules! operate {
        ($half:ident) => {{
            let (a, b) = ($half::from_bits(a), $half::from_bits(b));
            [a + b, a - b, a * b, a / b, a * b + a, -a, $half::from_f32(wide)].map($half::to_f32)
        }};
    }
    bytemuck::cast([operate!(f16), operate!(bf16)])
}

#[kernel]
pub unsafe fn half_arithmetic(bits: *const u32, out: *mut [f32; 14]) {
    unsafe { *out.add(index()) = halves(bytemuck::cast(*bits.add(index())), f32::from_bits(*bits.add(index()))) };
}

#[kernel(instances(multiply_f16 = <f16>, multiply_bf16 = <bf16>))]
pub unsafe fn multiply<T: Copy + core::ops::Mul<Output = T>>(a: T, b: T, out: *mut T) {
    unsafe { *out = a * b };
}
