//! How far the hardware may stand from the model: within the manual's error bounds for `.approx` and `.full`, by the
//! payload of an `.f64` NaN, and otherwise not at all.

use std::f64::consts::PI;

use half::{bf16, f16};

/// Whether the model promises this instruction's bits, NaNs of `.f64` aside.
pub fn is_exact(mnemonic: &str) -> bool {
    !mnemonic.split('.').any(|word| word == "approx" || word == "full")
}

/// Whether the two results of an instruction agree, given its first source `a`.
pub fn allows(mnemonic: &str, a: u128, model: u128, hardware: u128) -> bool {
    let words: Vec<&str> = mnemonic.split('.').collect();
    let result_type = words.iter().find(|word| ptx_isa::Type::named(word).is_some());
    let Some((format, lanes)) = result_type.and_then(|ty| Format::named(ty)) else { return model == hardware };
    (0..lanes).all(|lane| {
        let [a, model, hardware] = [a, model, hardware].map(|bits| format.lane(bits, lane));
        if model.bits == hardware.bits {
            true
        } else if model.value.is_nan() || hardware.value.is_nan() {
            model.value.is_nan() && hardware.value.is_nan() && format.bits == 64
        } else {
            !is_exact(mnemonic) && is_close(&words, format, a.value, model, hardware)
        }
    })
}

fn is_close(words: &[&str], format: Format, a: f64, model: Float, hardware: Float) -> bool {
    let ftz = words.contains(&"ftz");
    let (ulps, absolute) = (|count| (count, 0.0), |exponent: f64| (1, exponent.exp2()));
    let relative = |exponent: f64| (1, exponent.exp2() * model.value.abs());
    let (steps, error) = match (words[0], format.name) {
        // The manual gives no bound for `.f64`. With `.ftz`, the last place is that of the upper half.
        (_, "f64") => ulps(if ftz { 1 << 32 } else { 2 }),
        ("rcp", _) => ulps(1),
        ("div" | "ex2", "f32") => ulps(2),
        ("sqrt", _) => relative(-23.0),
        ("rsqrt", _) => relative(-22.9),
        ("sin" | "cos", _) if a.abs() <= 2.0 * PI => absolute(-20.5),
        ("sin" | "cos", _) if a.abs() <= 100.0 * PI => absolute(-14.7),
        ("sin" | "cos", _) => return hardware.value.abs() <= 1.0,
        ("lg2", _) if 0.5 < a && a < 2.0 => absolute(-22.0),
        ("lg2", _) => relative(-22.0),
        ("tanh", "f32") => relative(-11.0),
        ("tanh", "f16") => absolute(-10.987),
        ("tanh", "bf16") => absolute(-8.0),
        ("ex2", "f16") => relative(-9.9),
        ("ex2", "bf16") => relative(-7.0),
        _ => return false,
    };
    // The bounds are from the true value, which the model has rounded.
    let rounding = model.value.abs() * (-f64::from(format.fraction + 1)).exp2();
    format.rank(model, ftz).abs_diff(format.rank(hardware, ftz)) <= steps
        || (error > 0.0 && model.value.is_finite() && (model.value - hardware.value).abs() <= error + rounding)
}

#[derive(Clone, Copy)]
struct Float {
    bits: u64,
    value: f64,
}

#[derive(Clone, Copy)]
struct Format {
    name: &'static str,
    bits: u32,
    fraction: u32,
    value: fn(u64) -> f64,
}

impl Format {
    const ALL: [Self; 4] = [
        Self { name: "f16", bits: 16, fraction: 10, value: |bits| f16::from_bits(bits as u16).into() },
        Self { name: "bf16", bits: 16, fraction: 7, value: |bits| bf16::from_bits(bits as u16).into() },
        Self { name: "f32", bits: 32, fraction: 23, value: |bits| f32::from_bits(bits as u32).into() },
        Self { name: "f64", bits: 64, fraction: 52, value: f64::from_bits },
    ];

    /// The format of a type's floats, and how many it has.
    fn named(ty: &str) -> Option<(Self, u32)> {
        let (name, lanes) = ty.strip_suffix("x2").map_or((ty, 1), |name| (name, 2));
        Some((Self::ALL.into_iter().find(|format| format.name == name)?, lanes))
    }

    fn lane(self, register: u128, lane: u32) -> Float {
        let bits = (register >> (lane * self.bits) & ((1 << self.bits) - 1)) as u64;
        Float { bits, value: (self.value)(bits) }
    }

    /// The float's position among those that the instruction can give, which with `ftz` are not the subnormal ones.
    fn rank(self, float: Float, ftz: bool) -> i64 {
        let magnitude = float.bits & !(1 << (self.bits - 1));
        let rank = magnitude.saturating_sub(if ftz { (1 << self.fraction) - 1 } else { 0 }) as i64;
        if float.value < 0.0 { -rank } else { rank }
    }
}

#[cfg(test)]
mod tests {
    use super::allows;

    #[test]
    fn only_approximations_may_differ_and_only_so_far() {
        let one = 0x3f80_0000;
        assert!(!allows("div.rn.f32", one, one, one + 1));
        assert!(allows("div.full.f32", one, one, one + 2));
        assert!(!allows("div.full.f32", one, one, one + 3));
        assert!(!allows("ex2.approx.f16x2", 0, 0x3c00_3c00, 0x3c03_3c00));
    }

    #[test]
    fn only_f64_nans_may_differ() {
        assert!(allows("add.f64", 0, 0x7ff8 << 48, 0xfff8 << 48));
        assert!(!allows("add.f32", 0, 0x7fff_ffff, 0x7fc0_0000));
    }
}
