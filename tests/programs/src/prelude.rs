// What every generated program calls. This is not a module: it is pasted into their crate.

use core::sync::atomic::{Ordering::*, *};

/// The bits of a value that Rust defines.
pub trait Digest: Copy {
    fn digest(self) -> u64;
}

pub fn mix(all: u64, word: u64) -> u64 {
    all.rotate_left(5).wrapping_add(word) ^ 0x55
}

pub fn record<T: Digest>(out: &mut Out, slot: usize, value: T) {
    out[slot] = mix(out[slot], value.digest());
}

#[inline(never)]
pub fn pass<T>(value: T) -> T {
    value
}

macro_rules! digests {
    ($($ty:ty),* => |$value:ident| $digest:expr) => {$(
        impl Digest for $ty {
            fn digest(self) -> u64 {
                let $value = self;
                $digest
            }
        }
    )*};
}
digests!(bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize => |value| value as u64);
digests!(u128, i128 => |value| mix((value >> 64) as u64, value as u64));
// Arithmetic may give any NaN.
digests!(f32, f64 => |value| if value.is_nan() { 1 } else { value.to_bits() as u64 });

impl<T: Digest, const N: usize> Digest for [T; N] {
    fn digest(self) -> u64 {
        self.iter().fold(0, |all, value| mix(all, value.digest()))
    }
}

impl<T: Digest> Digest for Option<T> {
    fn digest(self) -> u64 {
        self.map_or(7, T::digest)
    }
}
