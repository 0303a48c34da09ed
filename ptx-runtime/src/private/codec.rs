//! How an invocation's own trait hands out conversions. Its shape keeps down the bodies that rustc must check there.

use super::{Fits, Probe, Slot};

/// The conversions of a `T` that fits slot `S`, as operand `N`. They ask no more of `T`, so a wrong type is one error.
pub struct Codec<T: ?Sized, S: Slot, const N: usize> {
    encode: fn(T) -> S::Bits,
    decode: fn(S::Bits) -> T,
}

impl<T: Fits<S>, S: Slot, const N: usize> Codec<T, S, N> {
    pub const NEW: Self = Self { encode: T::encode, decode: T::decode };
}

impl<T, S: Slot, const N: usize> Codec<T, S, N> {
    #[inline(always)]
    pub fn encode(self, _: Number<N>, value: T) -> Probe<T, S::Usual, S::Bits> {
        Probe::new((self.encode)(value))
    }

    #[inline(always)]
    pub fn decode(self, _: Number<N>, bits: S::Bits) -> (T, Probe<T, S::Usual, ()>) {
        ((self.decode)(bits), Probe::new(()))
    }
}

/// Gives `N` by inference. Written out, it would be a body of its own, and would take the blame for a wrong type.
pub struct Number<const N: usize>;

pub const NUMBER_0: Number<0> = Number;
pub const NUMBER_1: Number<1> = Number;
pub const NUMBER_2: Number<2> = Number;
pub const NUMBER_3: Number<3> = Number;
pub const NUMBER_4: Number<4> = Number;
pub const NUMBER_5: Number<5> = Number;
pub const NUMBER_6: Number<6> = Number;
pub const NUMBER_7: Number<7> = Number;
