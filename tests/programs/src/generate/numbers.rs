//! Arithmetic on integers and floats.

use super::Writer;
use super::types::{Integer, Type};

/// `A` and `B` are of the result's type `T`, `N` is a `u32`, `K` a constant, and `D` a constant distance to shift by.
const INTEGER_FORMS: &[&str] = &[
    "A.wrapping_add(B)",
    "A.wrapping_sub(B)",
    "A.wrapping_mul(B)",
    "A.wrapping_mul(B).wrapping_add(A)",
    "A.wrapping_neg()",
    "A.saturating_add(B)",
    "A.saturating_sub(B)",
    "A.saturating_mul(B)",
    "A.checked_add(B).unwrap_or(K)",
    "A.checked_sub(B).unwrap_or(K)",
    "A.checked_mul(B).unwrap_or(K)",
    "A.checked_div(B).unwrap_or(K)",
    "A.checked_rem(B).unwrap_or(K)",
    "A.checked_rem_euclid(B).unwrap_or(K)",
    "A.checked_shl(N).unwrap_or(K)",
    "A.checked_shr(N).unwrap_or(K)",
    "A.unbounded_shl(N)",
    "A.unbounded_shr(N)",
    "A.wrapping_shl(N)",
    "A.wrapping_shr(N)",
    "A.wrapping_pow(N % 5)",
    "A.rotate_left(N)",
    "A.rotate_right(D)",
    "(A << D)",
    "(A >> D)",
    "(A >> D << D)",
    "(A << D >> D)",
    "((A >> D) & K)",
    "((A << D) | (B >> D))",
    "(A & B)",
    "(A | B)",
    "(A ^ B)",
    "(!A)",
    "A.min(B)",
    "A.max(B)",
    "A.midpoint(B)",
    "(A.abs_diff(B) as T)",
    "(A.cmp(&B) as T)",
    "A.swap_bytes()",
    "A.reverse_bits()",
    "(A.count_ones() as T)",
    "(A.leading_zeros() as T)",
    "(A.trailing_zeros() as T)",
    "(A.checked_ilog2().unwrap_or(0) as T)",
    "({ let mut bytes = A.to_le_bytes(); bytes[D / 8] = N as u8; T::from_be_bytes(bytes) })",
    // What the optimiser knows of a value's range lets it promise that an operation won't overflow.
    "(match A { it if it == 0 || it == !0 => it << D, _ => K })",
];

const SIGNED_FORMS: &[&str] = &["A.wrapping_abs()", "A.saturating_abs()", "A.saturating_neg()", "A.signum()"];

/// `A`, `B` and `K` are as for integers. Zeros of either sign are equal, so `min` and `max` may give either.
const FLOAT_FORMS: &[&str] = &[
    "(A + B)",
    "(A - B)",
    "(A * B)",
    "(A * B + A)",
    "(A / B)",
    "(A % B)",
    "(-A)",
    "A.abs()",
    "A.recip()",
    "(A.min(B) + 0.0)",
    "(A.max(B) + 0.0)",
    "A.clamp(0.0, 1.0)",
    "A.next_up()",
];

/// Operations that define every bit of a NaN, on operands `X` of which that is true. `U` is the integer of their width.
const EXACT_FORMS: &[&str] = &[
    "(-X)",
    "X.abs()",
    "(-X.abs())",
    "X.copysign(X)",
    "pass(X)",
    "T::from_bits(X.to_bits() & (U::MAX >> 1))",
    "T::from_bits(X.to_bits() ^ !(U::MAX >> 1))",
    "T::from_bits(X.to_bits() | !(U::MAX >> 1))",
    "(match X { it if it < 0.0 => -it, it => it })",
    "(match (X, X) { (a, b) if a < b => a, (_, b) => b })",
    "(match (X, X) { (a, b) if a.total_cmp(&b).is_lt() => a, (_, b) => b })",
];

impl Writer {
    pub(super) fn integer(&mut self, integer: Integer, depth: u32) -> String {
        let (ty, other) = (Type::Integer(integer), Type::Integer(Integer::random(&mut self.random)));
        let bits = self.pick(&[32, 64]);
        match self.random.u32(..20) {
            0..=3 => format!("({} as {ty})", self.expression(&other, depth + 1)),
            4 => format!("{ty}::try_from({}).unwrap_or(1)", self.expression(&other, depth)),
            5 => format!("({} as {ty})", self.expression(&Type::Float(bits), depth)),
            6 => format!("({}.to_bits() as {ty})", self.exact_float(bits, depth + 1)),
            7 => format!("({} as {ty})", self.expression(&Type::Bool, depth)),
            // A wide product, or its high half.
            8 => {
                let narrow = Integer { bits: (integer.bits / 2).max(8), is_signed: self.random.bool() };
                let [a, b] = [(); 2].map(|()| self.operand(&Type::Integer(narrow), depth));
                format!("(({a} as {ty}).wrapping_mul({b} as {ty}) >> {})", self.pick(&[0, integer.bits / 2]))
            }
            9 if integer.is_signed => self.form(SIGNED_FORMS, &ty, depth),
            _ => self.form(INTEGER_FORMS, &ty, depth),
        }
    }

    pub(super) fn float(&mut self, bits: u32, depth: u32) -> String {
        let integer = Type::Integer(Integer::random(&mut self.random));
        match self.random.u32(..10) {
            0 | 1 => format!("({} as f{bits})", self.expression(&integer, depth)),
            2 => format!("({} as f{bits})", self.expression(&Type::Float(96 - bits), depth)),
            3 => self.exact_float(bits, depth),
            _ => self.form(FLOAT_FORMS, &Type::Float(bits), depth),
        }
    }

    fn exact_float(&mut self, bits: u32, depth: u32) -> String {
        match depth {
            0 => format!(
                "f{bits}::from_bits({})",
                self.expression(&Type::Integer(Integer { bits, is_signed: false }), 0)
            ),
            _ => self.form(EXACT_FORMS, &Type::Float(bits), depth - 1),
        }
    }

    /// One of `forms`, with something in the place of each capital that stands alone.
    fn form(&mut self, forms: &[&str], ty: &Type, depth: u32) -> String {
        let form = self.pick(forms);
        let pieces = form.split_inclusive(|c: char| !c.is_alphanumeric());
        let fill = |piece: &str| {
            let (word, rest) = piece.split_at(piece.find(|c: char| !c.is_alphanumeric()).unwrap_or(piece.len()));
            let text = match (word, ty) {
                ("A", _) => self.expression(ty, depth),
                ("B", _) => self.operand(ty, depth),
                ("K", _) => self.constant(ty),
                ("N", _) => format!("({} % 140)", self.expression(&Type::Integer(Integer::U32), 0)),
                ("T", _) => ty.to_string(),
                ("D", Type::Integer(integer)) => integer.distance(&mut self.random).to_string(),
                ("U", Type::Float(bits)) => format!("u{bits}"),
                ("X", Type::Float(bits)) => self.exact_float(*bits, depth),
                _ => word.to_owned(),
            };
            text + rest
        };
        pieces.map(fill).collect()
    }
}
