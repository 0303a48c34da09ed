use ptx_runtime::float::{self, Fp8, Round};
use ptx_runtime::{bf16, f16};

host! {
    use std::cmp::Ordering::{Greater, Less};

    use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Quad, Single};
    use rustc_apfloat::{Float, FloatConvert, Round as Mode, StatusAnd};

    use crate::harness::accept;

    /// A float's counterpart in rustc_apfloat.
    trait Soft: Sized {
        type Soft: Float;
        fn soft(self) -> Self::Soft;
        fn hard(soft: Self::Soft) -> Self;
    }

    macro_rules! soft {
        ($($hard:ident $soft:ident),*) => {$(
            impl Soft for $hard {
                type Soft = $soft;
                fn soft(self) -> $soft {
                    $soft::from_bits(self.to_bits().into())
                }
                fn hard(soft: $soft) -> Self {
                    Self::from_bits(soft.to_bits() as _)
                }
            }
        )*};
    }

    soft!(f16 Half, bf16 BFloat, f32 Single, f64 Double);

    /// The reference for [`each_way!`].
    fn soft_each_way<T: Soft>(operation: impl Fn(Mode) -> StatusAnd<T::Soft>) -> [T; 4] {
        let modes = [Mode::NearestTiesToEven, Mode::TowardZero, Mode::TowardNegative, Mode::TowardPositive];
        modes.map(|mode| T::hard(operation(mode).value))
    }

    /// How the exact square of `root` compares with `a`.
    fn square_against(root: f64, a: f64) -> Option<std::cmp::Ordering> {
        let [root, a]: [Quad; 2] = [root, a].map(|value| value.soft().convert(&mut false).value);
        (root * root).value.partial_cmp(&a)
    }

    /// Whether `got` is within `error` of `exact`, where subnormal numbers count for nothing.
    fn is_near(got: f32, exact: f64, error: f64) -> bool {
        let both_nan = got.is_nan() && exact.is_nan();
        both_nan || got == exact as f32 || (f64::from(got) - exact).abs() <= error + f64::from(f32::MIN_POSITIVE)
    }

    fn flush(a: f32) -> f64 {
        if a.is_subnormal() { 0.0_f32.copysign(a) } else { a }.into()
    }

    /// Takes a result with a relative error of up to 2 to the power of `exponent`.
    fn relative(exact: f64, exponent: i32) -> impl FnOnce(f32) -> bool {
        let error = if exact.is_finite() { exact.abs() * 2_f64.powi(exponent) } else { 0.0 };
        move |got| is_near(got, exact, error)
    }

    fn fp8<T: FloatConvert<Single>>(a: f32) -> u8 where Single: FloatConvert<T> {
        let largest = f32::hard(T::largest().convert(&mut false).value);
        let rounded: T = a.clamp(-largest, largest).soft().convert(&mut false).value;
        if a.is_nan() { 0x7f } else { rounded.to_bits() as u8 }
    }

    fn half_of<T: FloatConvert<Half>>(bits: u8) -> f16 {
        f16::hard(T::from_bits(bits.into()).convert(&mut false).value)
    }
}

/// The results of a call in the four modes, each of which is a constant.
macro_rules! each_way {
    ($round:ident => $call:expr) => {
        each_way!($round, $call, Nearest Zero Down Up)
    };
    ($round:ident, $call:expr, $($mode:ident)*) => {
        [$({
            let $round = Round::$mode;
            $call
        }),*]
    };
}

/// An instruction in the four modes.
macro_rules! modes {
    ($opcode:literal $types:literal) => {
        concat!(
            $opcode, ".rn.", $types, " ", $opcode, ".rz.", $types, " ", $opcode, ".rm.", $types, " ", $opcode, ".rp.",
            $types
        )
    };
}

case!(float_add, |a: T, b: T| each_way!(round => float::add::<T>(a, b, round))
    => soft_each_way::<T>(|mode| a.soft().add_r(b.soft(), mode)); f32: modes!("add" "f32"), f64: modes!("add" "f64"));
case!(float_sub, |a: T, b: T| each_way!(round => float::sub::<T>(a, b, round))
    => soft_each_way::<T>(|mode| a.soft().sub_r(b.soft(), mode)); f32: modes!("sub" "f32"), f64: modes!("sub" "f64"));
case!(float_mul, |a: T, b: T| each_way!(round => float::mul::<T>(a, b, round))
    => soft_each_way::<T>(|mode| a.soft().mul_r(b.soft(), mode)); f32: modes!("mul" "f32"), f64: modes!("mul" "f64"));
case!(float_div, |a: T, b: T| each_way!(round => float::div::<T>(a, b, round))
    => soft_each_way::<T>(|mode| a.soft().div_r(b.soft(), mode)); f32: modes!("div" "f32"), f64: modes!("div" "f64"));
case!(float_fma, |a: T, b: T, c: T| each_way!(round => float::fma::<T>(a, b, c, round))
    => soft_each_way::<T>(|mode| a.soft().mul_add_r(b.soft(), c.soft(), mode));
    f32: modes!("fma" "f32"), f64: modes!("fma" "f64"));
case!(float_sqrt, |a: T| each_way!(round => float::sqrt::<T>(a, round)) => {
    let (root, side) = (a.sqrt(), square_against(a.sqrt().into(), a.into()));
    let down = if side == Some(Greater) { root.next_down() } else { root };
    [root, down, down, if side == Some(Less) { root.next_up() } else { root }]
}; f32: modes!("sqrt" "f32"), f64: modes!("sqrt" "f64"));

case!(fast_rcp, |a: f32| float::fast_rcp(a) => accept(relative(1.0 / flush(a), -23)); "rcp.approx.ftz.f32");
case!(fast_sqrt, |a: f32| float::fast_sqrt(a) => accept(relative(flush(a).sqrt(), -23)); "sqrt.approx.ftz.f32");
case!(fast_rsqrt, |a: f32| float::fast_rsqrt(a) => accept(relative(1.0 / flush(a).sqrt(), -22));
    "rsqrt.approx.ftz.f32");
case!(fast_exp2, |a: f32| float::fast_exp2(a) => accept(relative(flush(a).exp2(), -22)); "ex2.approx.ftz.f32");
case!(fast_tanh, |a: f32| float::fast_tanh(a) => accept(relative(f64::from(a).tanh(), -11)); "tanh.approx.f32");
case!(fast_div, |a: f32, b: f32| float::fast_div(a, b) => {
    let divisor = if b.abs() > 2_f32.powi(126) { f64::INFINITY.copysign(b.into()) } else { flush(b) };
    accept(relative(flush(a) / divisor, -22))
}; "div.approx.ftz.f32");
case!(fast_log2, |a: f32| float::fast_log2(a) => {
    let exact = flush(a).log2();
    accept(move |got: f32| is_near(got, exact, 2_f64.powi(-22)) || relative(exact, -22)(got))
}; "lg2.approx.ftz.f32");
// The angles run from -2π to 2π.
case!(fast_sin, |step: i16| float::fast_sin(f32::from(step) / 5216.0)
    => accept(move |got: f32| is_near(got, f64::from(f32::from(step) / 5216.0).sin(), 2_f64.powi(-20)));
    "sin.approx.ftz.f32");
case!(fast_cos, |step: i16| float::fast_cos(f32::from(step) / 5216.0)
    => accept(move |got: f32| is_near(got, f64::from(f32::from(step) / 5216.0).cos(), 2_f64.powi(-20)));
    "cos.approx.ftz.f32");

case!(convert_f64, |a: f64| each_way!(round => float::convert::<f32, f64>(a, round))
    => soft_each_way::<f32>(|mode| a.soft().convert_r(mode, &mut false)); modes!("cvt" "f32.f64"));
case!(convert_to_i32, |a: f32| each_way!(round => float::convert::<i32, f32>(a, round))
    => [a.round_ties_even(), a.trunc(), a.floor(), a.ceil()].map(|whole| whole as i32);
    "cvt.rni.s32.f32 cvt.rzi.s32.f32 cvt.rmi.s32.f32 cvt.rpi.s32.f32");
case!(convert_to_f16, |a: f32| each_way!(round => float::convert::<f16, f32>(a, round))
    => soft_each_way::<f16>(|mode| a.soft().convert_r(mode, &mut false)); modes!("cvt" "f16.f32"));
case!(widen_f16, |a: f16| float::widen::<f16>(a) => a.to_f32(); "cvt.f32.f16");

#[cfg(any(ptx_sm = "80", not(ptx_build = "2")))]
const _: () = {
    case!(convert_to_bf16, |a: f32| each_way!(round => float::convert::<bf16, f32>(a, round))
        => soft_each_way::<bf16>(|mode| a.soft().convert_r(mode, &mut false)); modes!("cvt" "bf16.f32"));
    case!(widen_bf16, |a: bf16| float::widen::<bf16>(a) => a.to_f32(); "cvt.f32.bf16");
    case!(narrow_pair, |pair: [f32; 2]| float::narrow_pair::<T>(pair) => pair.map(T::from_f32);
        f16: "cvt.rn.f16x2.f32", bf16: "cvt.rn.bf16x2.f32");
    case!(to_tf32, |a: f32| float::to_tf32(a) => {
        // The last place of a `.tf32` is worth 2¹³ of an `.f32`'s, and `round` takes ties away from zero.
        let unit = f64::from(f32::from_bits(a.to_bits() & 0x7f80_0000).max(f32::MIN_POSITIVE)) / 1024.0;
        let expected = if a.is_finite() { ((f64::from(a) / unit).round() * unit) as f32 } else { a };
        accept(move |got: f32| if a.is_nan() { !got.is_finite() } else { got.to_bits() == expected.to_bits() })
    }; "cvt.rna.tf32.f32");
};

#[cfg(any(ptx_sm = "89", not(ptx_build = "2")))]
const _: () = {
    case!(to_fp8, |pair: [f32; 2]| (float::to_fp8(pair, Fp8::E4M3), float::to_fp8(pair, Fp8::E5M2))
        => (pair.map(fp8::<Float8E4M3FN>), pair.map(fp8::<Float8E5M2>));
        "cvt.rn.satfinite.e4m3x2.f32 cvt.rn.satfinite.e5m2x2.f32");
    case!(from_fp8, |pair: [u8; 2]| (float::from_fp8(pair, Fp8::E4M3), float::from_fp8(pair, Fp8::E5M2))
        => (pair.map(half_of::<Float8E4M3FN>), pair.map(half_of::<Float8E5M2>));
        "cvt.rn.f16x2.e4m3x2 cvt.rn.f16x2.e5m2x2");
};
