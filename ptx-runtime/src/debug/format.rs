//! Formatting numbers and strings as `core::fmt` does, in a small part of its code.

#![allow(missing_docs, reason = "only the macro uses this")]

use super::decimal;
use super::text::Text;

/// What follows the colon in a `{:…}`.
pub struct Spec {
    pub fill: char,
    pub align: Align,
    pub has_plus: bool,
    pub is_alternate: bool,
    pub pads_with_zeros: bool,
    pub width: u16,
    pub precision: Option<u16>,
    pub style: Style,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Unstated,
    Left,
    Centre,
    Right,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Display,
    Debug,
    LowerHex,
    UpperHex,
    Octal,
    Binary,
    Other,
}

/// A value to print. Its own `append` wins over that of [`Formatted`], where its type is [`Plain`].
pub struct Argument<'a, T: ?Sized>(pub &'a T);

impl<T: Plain + ?Sized> Argument<'_, T> {
    /// `spec` is a constant, so only one of the two ways is compiled.
    #[inline(always)]
    pub fn append(self, text: &mut Text, spec: &Spec, general: impl FnOnce(&mut Text)) {
        if T::can_append(spec) { self.0.append(text, spec) } else { general(text) }
    }
}

pub trait Formatted {
    #[inline(always)]
    fn append(&self, text: &mut Text, _: &Spec, general: impl FnOnce(&mut Text)) {
        general(text);
    }
}

impl<T: ?Sized> Formatted for Argument<'_, T> {}

/// A type that is formatted here, in some styles.
pub trait Plain {
    fn can_append(spec: &Spec) -> bool;
    fn append(&self, text: &mut Text, spec: &Spec);
}

macro_rules! plain {
    ($([$($generics:tt)*] $ty:ty),* => |$spec:ident| $can:expr, |$value:ident, $text:ident| $append:expr) => {$(
        impl<$($generics)*> Plain for $ty {
            #[inline(always)]
            fn can_append($spec: &Spec) -> bool {
                $can
            }

            #[inline(always)]
            fn append(&self, $text: &mut Text, $spec: &Spec) {
                let $value = self;
                $append
            }
        }
    )*};
}

plain!([T: Plain + ?Sized] &T, [T: Plain + ?Sized] &mut T => |spec| T::can_append(spec), |value, text| T::append(value, text, spec));
plain!([] str => |spec| spec.style == Style::Display, |value, text| string(text, spec, value));
plain!([] char => |spec| spec.style == Style::Display, |value, text| string(text, spec, value.encode_utf8(&mut [0; 4])));
plain!([] bool => |spec| is_decimal(spec), |value, text| string(text, spec, if *value { "true" } else { "false" }));
plain!([] f32, [] f64 => |spec| is_decimal(spec), |value, text| float(text, spec, *value));
plain!([] half::f16, [] half::bf16 => |spec| is_decimal(spec), |value, text| float(text, spec, value.to_f32()));
plain!([] u8, [] u16, [] u32, [] u64, [] usize, [] u128 => |spec| spec.style != Style::Other, |value, text| {
    integer(text, spec, false, *value as _);
});
plain!([] i8, [] i16, [] i32, [] i64, [] isize, [] i128 => |spec| spec.style != Style::Other, |value, text| {
    let magnitude = if is_decimal(spec) { value.unsigned_abs() } else { value.cast_unsigned() };
    integer(text, spec, *value < 0 && is_decimal(spec), magnitude as _);
});
// `{:#?}` puts each element on a line of its own.
plain!([T: Plain] [T], [T: Plain, const N: usize] [T; N] => |spec| T::can_append(spec) && !spec.is_alternate, |value, text| {
    text.push(b'[');
    for (index, element) in value.iter().enumerate() {
        text.push_str(if index == 0 { "" } else { ", " });
        element.append(text, spec);
    }
    text.push(b']');
});

fn is_decimal(spec: &Spec) -> bool {
    matches!(spec.style, Style::Display | Style::Debug)
}

#[inline(always)]
fn string(text: &mut Text, spec: &Spec, value: &str) {
    let (start, cut) = (text.len(), spec.precision.and_then(|count| value.char_indices().nth(count.into())));
    text.push_str(cut.and_then(|(end, _)| value.get(..end)).unwrap_or(value));
    if spec.width != 0 {
        pad(text, spec, start, Align::Left);
    }
}

#[inline(always)]
fn integer(text: &mut Text, spec: &Spec, is_negative: bool, magnitude: u128) {
    let (prefix, radix, ten) = match spec.style {
        Style::LowerHex => ("0x", 16, b'a'),
        Style::UpperHex => ("0x", 16, b'A'),
        Style::Octal => ("0o", 8, 0),
        Style::Binary => ("0b", 2, 0),
        _ => ("", 10, 0),
    };
    number(text, spec, sign(spec, is_negative), |text| {
        if spec.is_alternate {
            text.push_str(prefix);
        }
        let start = text.len();
        decimal::whole(text, &mut [0, 32, 64, 96].map(|shift| (magnitude >> shift) as u32), radix, ten);
        start
    });
}

#[inline(always)]
fn float<T: ryu::Float + Into<f64>>(text: &mut Text, spec: &Spec, value: T) {
    let wide: f64 = value.into();
    number(text, spec, if wide.is_nan() { "" } else { sign(spec, wide.is_sign_negative()) }, |text| {
        let start = text.len();
        match spec.precision {
            _ if !wide.is_finite() => text.push_str(if wide.is_nan() { "NaN" } else { "inf" }),
            Some(places) => decimal::fixed(text, wide, places.into()),
            None => decimal::shortest(text, value, spec.style == Style::Debug),
        }
        start
    });
}

fn sign(spec: &Spec, is_negative: bool) -> &'static str {
    [["", "+"][usize::from(spec.has_plus)], "-"][usize::from(is_negative)]
}

/// Appends a number. `write` appends what follows the sign, and says where its digits start.
#[inline(always)]
fn number(text: &mut Text, spec: &Spec, sign: &str, write: impl FnOnce(&mut Text) -> usize) {
    let start = text.len();
    text.push_str(sign);
    let digits = write(text);
    if spec.pads_with_zeros {
        text.insert(digits, "0", usize::from(spec.width).saturating_sub(text.len() - start));
    } else if spec.width != 0 {
        pad(text, spec, start, Align::Right);
    }
}

/// Fills out the text from `start` on to the width.
#[inline(never)]
fn pad(text: &mut Text, spec: &Spec, start: usize, usual: Align) {
    let characters = text.since(start).iter().filter(|byte| **byte & 0xc0 != 0x80).count();
    let lacking = usize::from(spec.width).saturating_sub(characters);
    let before = match if spec.align == Align::Unstated { usual } else { spec.align } {
        Align::Right => lacking,
        Align::Centre => lacking / 2,
        _ => 0,
    };
    let fill = &mut [0; 4];
    let fill = spec.fill.encode_utf8(fill);
    text.insert(start, fill, before);
    text.insert(text.len(), fill, lacking - before);
}
