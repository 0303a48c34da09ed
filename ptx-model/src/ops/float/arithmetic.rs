//! Float arithmetic that is correctly rounded, and tests of a float's class.

use rustc_apfloat::Float;

use super::format::{Encoding, Format, Modifiers, Rounding};
use super::real::{self, Real, exact};
use crate::ops::bits::{Inputs, Int, Outputs, Pure};

/// The NaN that a tensor copy puts outside the tensor, in `.f16` and `.bf16` alike. Its sign is ignored.
const OUT_OF_BOUNDS: u64 = 0x7ff7;

/// What an [`Arithmetic`] instruction does. Each is named after its opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ArithmeticOp {
    Add,
    Sub,
    Mul,
    Fma,
    /// `fma.oob`.
    FmaInBounds,
    Div,
    Rcp,
    Sqrt,
    Abs,
    Neg,
    Copysign,
    /// `min` or `max` of `count` sources, with its modifiers.
    Extremum {
        max: bool,
        count: u8,
        keeps_nan: bool,
        abs: bool,
        xorsign: bool,
    },
}

impl ArithmeticOp {
    /// `max` or `min` of two, with no modifiers.
    pub const fn extremum(max: bool) -> Self {
        Self::Extremum { max, count: 2, keeps_nan: false, abs: false, xorsign: false }
    }
}

/// An instruction of float arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arithmetic {
    /// What it does.
    pub op: ArithmeticOp,
    /// The format of its result.
    pub format: Format,
    /// The encoding of each source, which in mixed precision is not the result's.
    pub sources: [Encoding; 3],
    /// Its rounding and the like.
    pub modifiers: Modifiers,
}

impl Arithmetic {
    /// The instruction whose operands all have one format, and that rounds to nearest.
    pub const fn plain(op: ArithmeticOp, format: Format) -> Self {
        let modifiers = Modifiers { keeps_payload: matches!(format.encoding, Encoding::F64), ..Modifiers::NONE };
        Self { op, format, sources: [format.encoding; 3], modifiers }
    }

    #[inline(always)]
    fn element(&self, x: Inputs, index: u32) -> u64 {
        let Self { op, format: Format { encoding, .. }, sources, modifiers } = *self;
        let ftz = modifiers.ftz;
        let a = Format::single(sources[0]).to_f64(x[0], index, ftz);
        let b = Format::single(sources[1]).to_f64(x[1], index, ftz);
        let c = Format::single(sources[2]).to_f64(x[2], index, ftz);
        let is_out_of_bounds = |factor: u64| factor >> (16 * index) & 0x7fff == OUT_OF_BOUNDS;
        let value = match op {
            ArithmeticOp::Copysign => {
                let sign = 1 << (encoding.bits() - 1);
                return x[0] & sign | Int::unsigned(encoding.bits() - 1).cut(x[1]);
            }
            ArithmeticOp::FmaInBounds if is_out_of_bounds(x[0]) || is_out_of_bounds(x[1]) => return 0,
            ArithmeticOp::Abs => a.abs(),
            ArithmeticOp::Neg => -a,
            ArithmeticOp::Extremum { max, count, keeps_nan, abs, xorsign } => {
                let candidate = |value: f64| if abs { value.abs() } else { value };
                let mut chosen = extremum(candidate(a), candidate(b), max, keeps_nan);
                if count == 3 {
                    chosen = extremum(chosen, candidate(c), max, keeps_nan);
                }
                if xorsign && a.is_sign_negative() != b.is_sign_negative() { -chosen } else { chosen }
            }
            _ => match self.on_host(a, b, c) {
                Some(value) => value,
                None => return self.in_software([a, b, c]),
            },
        };
        encoding.round_f64(value, modifiers)
    }

    /// A value that rounds as the exact result does, if the host's floats give one.
    #[inline(always)]
    fn on_host(&self, a: f64, b: f64, c: f64) -> Option<f64> {
        macro_rules! compute {
            ($a:expr, $b:expr, $c:expr) => {
                match self.op {
                    ArithmeticOp::Add => $a + $b,
                    ArithmeticOp::Sub => $a - $b,
                    ArithmeticOp::Mul => $a * $b,
                    ArithmeticOp::Div => $a / $b,
                    ArithmeticOp::Rcp => 1.0 / $a,
                    ArithmeticOp::Sqrt => $a.sqrt(),
                    _ => $a.mul_add($b, $c),
                }
            };
        }
        let encoding = self.format.encoding;
        if !matches!(self.modifiers.rounding, Rounding::Nearest) {
            return None;
        }
        if matches!(encoding, Encoding::F64) {
            return Some(compute!(a, b, c));
        }
        let single: f32 = compute!(a as f32, b as f32, c as f32);
        // Flushing depends on bits that have been rounded away.
        let may_flush = self.modifiers.ftz && single != 0.0 && single.abs() as f64 <= encoding.smallest_normal();
        // A second rounding is harmless unless the first gave a tie, whose lowest bits are zero.
        let may_tie = matches!(self.op, ArithmeticOp::Fma | ArithmeticOp::FmaInBounds)
            && !matches!(encoding, Encoding::F32)
            && single.to_bits().trailing_zeros() >= 12
            && !is_exact_sum(a * b, c, single as f64);
        if may_flush || may_tie { None } else { Some(single as f64) }
    }

    fn in_software(&self, sources: [f64; 3]) -> u64 {
        let (a, b, c) = (real::from_f64(sources[0]), real::from_f64(sources[1]), real::from_f64(sources[2]));
        let round = self.modifiers.rounding.soft();
        let value: Real = match self.op {
            ArithmeticOp::Sqrt => real::sqrt(a),
            op => exact(round, |round| match op {
                ArithmeticOp::Add => a.add_r(b, round),
                ArithmeticOp::Sub => a.sub_r(b, round),
                ArithmeticOp::Mul => a.mul_r(b, round),
                ArithmeticOp::Div => a.div_r(b, round),
                ArithmeticOp::Rcp => real::from_f64(1.0).div_r(a, round),
                _ => a.mul_add_r(b, c, round),
            }),
        };
        self.format.encoding.round(value, self.modifiers)
    }
}

/// Whether `a + b` is exactly `sum`. Taking the larger term from a rounded sum is exact, so a lost bit shows.
#[inline(always)]
fn is_exact_sum(a: f64, b: f64, sum: f64) -> bool {
    a + b == sum && sum - a == b && sum - b == a
}

/// The larger or the smaller of two floats, where −0 is less than +0.
#[inline(always)]
fn extremum(a: f64, b: f64, max: bool, keeps_nan: bool) -> f64 {
    let a_is_less = a < b || a == b && a.is_sign_negative();
    let takes_a = match (a.is_nan(), b.is_nan()) {
        (false, false) => a_is_less != max,
        (true, true) => false,
        (a_is_nan, _) => a_is_nan == keeps_nan,
    };
    if takes_a { a } else { b }
}

impl Pure for Arithmetic {
    #[inline(always)]
    fn apply(&self, inputs: Inputs) -> Outputs {
        let result = self.format.pack(
            #[inline(always)]
            |index| self.element(inputs, index),
        );
        [result, 0, 0, 0]
    }
}

/// What `testp` asks. Each is named after its modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Class {
    Finite,
    Infinite,
    Number,
    NotANumber,
    Normal,
    Subnormal,
}

/// `testp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClassTest(pub Class, pub Encoding);

impl Pure for ClassTest {
    fn apply(&self, inputs: Inputs) -> Outputs {
        let value = Format::single(self.1).to_f64(inputs[0], 0, false);
        let is_subnormal = value != 0.0 && value.abs() < self.1.smallest_normal();
        let holds = match self.0 {
            Class::Finite => value.is_finite(),
            Class::Infinite => value.is_infinite(),
            Class::Number => !value.is_nan(),
            Class::NotANumber => value.is_nan(),
            Class::Normal => value.is_finite() && !is_subnormal,
            Class::Subnormal => is_subnormal,
        };
        [holds.into(), 0, 0, 0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_gives_the_bits_of_the_soft_float_library() {
        use ArithmeticOp::*;
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let encoding = random.choice([Encoding::F16, Encoding::Bf16, Encoding::F32]).unwrap();
            let op = random.choice(if encoding == Encoding::F32 {
                &[Add, Mul, Fma, Div, Sqrt][..]
            } else {
                &[Sub, Mul, Fma, Fma]
            });
            let mut arithmetic = Arithmetic::plain(*op.unwrap(), Format::single(encoding));
            arithmetic.modifiers.ftz = encoding != Encoding::Bf16 && random.bool();
            // Few set bits make ties and exact results common.
            let inputs = [(); 5].map(|()| random.u64(..) & if random.bool() { u64::MAX } else { random.u64(..) });
            let sources = [0, 1, 2].map(|index| arithmetic.format.to_f64(inputs[index], 0, arithmetic.modifiers.ftz));
            assert_eq!(arithmetic.apply(inputs)[0], arithmetic.in_software(sources), "{arithmetic:?} of {inputs:x?}");
        }
    }
}
