//! The GPU's formatters, against `core::fmt`.

use std::format;
use std::string::String;

use super::text::Text;

mod __private {
    pub use crate::debug::format::{Align, Argument, Formatted, Spec, Style};
    pub use crate::debug::text::Text;
}

std::thread_local!(static PRINTED: core::cell::RefCell<String> = const { core::cell::RefCell::new(String::new()) });

impl Text {
    fn print(&mut self) {
        PRINTED.set(String::from_utf8(self.since(0).to_vec()).unwrap());
    }
}

macro_rules! agree {
    ($value:expr; $($format:literal)*) => {$(
        ptx_macro::print_on_gpu!(self "" $format, $value);
        assert_eq!(PRINTED.take(), format!($format, $value), "for {}", $format);
    )*};
}

#[test]
fn integers() {
    let mut random = fastrand::Rng::with_seed(1);
    for number in (0..500).map(|_| random.i128(..) >> random.u32(..128)).chain([0, i128::MIN]) {
        macro_rules! each {
            ($($ty:ty)*) => {$(
                agree!(number as $ty; "{}" "{:?}" "{:+}" "{:8}" "{:<8}" "{:é^+9}" "{:08}" "{:#x}" "{:#012X}" "{:o}" "{:#b}" "{:e}");
            )*};
        }
        each!(i8 u16 i32 u64 i128 u128);
    }
}

#[test]
fn floats() {
    let mut random = fastrand::Rng::with_seed(1);
    let edges = [0.0, -0.0, 0.5, 2.5, 0.25, 9.9996, 1e16, 1e-4, 1e15, f64::MAX, 5e-324, f64::NAN, f64::NEG_INFINITY];
    for round in 0..20_000 {
        let number = match round % 4 {
            _ if round < edges.len() => edges[round],
            0 => f64::from_bits(random.u64(..)),
            1 => f32::from_bits(random.u32(..)).into(),
            // These have few digits, and so make ties.
            2 => f64::from(random.i32(..) >> random.u32(..32)) * 2_f64.powi(random.i32(-40..20)),
            _ => f64::from(random.i32(-9999..9999)) / 1000.0,
        };
        agree!(number; "{}" "{:?}" "{:.0}" "{:.1}" "{:+09.3}" "{:*^14.8?}");
        agree!(number as f32; "{}" "{:?}" "{:12}" "{:.2}");
    }
    agree!(f64::MIN_POSITIVE; "{:.1100}");
    agree!(half::f16::from_f32(0.1); "{}" "{:?}");
}

#[test]
fn strings_arrays_and_the_rest() {
    agree!("100% naïve"; "{}" "%s {{{}}} %n" "{:14}" "{:>14}" "{:.8}" "{:?}" "{0}{0}");
    agree!("long ".repeat(1000).as_str(); "{}");
    agree!('é'; "{}" "{:-^5}" "{:?}");
    agree!(true; "{}" "{:6?}");
    agree!([[1.5, 2.0], [3.0, -4.0]]; "{:?}" "{:5.1?}" "{:#?}");
    agree!(Some(&[1_u8, 2][..]); "{:?}" "{:02x?}");
}

#[test]
fn arguments_are_named_captured_and_evaluated_once() {
    let (width, r#type, mut count) = (6, "kind", 0);
    let mut next = || {
        count += 1;
        count
    };
    ptx_macro::print_on_gpu!(self "!" "{type} {} {b} {0} {width}", next(), b = next(),);
    assert_eq!(PRINTED.take(), "kind 1 2 1 6!");
    ptx_macro::print_on_gpu!(self "" "{:width$.*}", 1, 2.0);
    assert_eq!(PRINTED.take(), "   2.0");
}
