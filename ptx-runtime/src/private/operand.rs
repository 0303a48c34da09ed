//! How Rust values become register bits, and back. On a GPU none of this leaves any code.

use core::marker::PhantomData;

use crate::{SharedPtr, bf16, f16, unroll};

/// A type that one register can hold.
pub trait Scalar: Copy {
    /// The width of the register; 1 for a predicate.
    const BITS: u32;
    /// The bits, sign-extended if the type is signed.
    fn to_register(self) -> u128;
    /// The value of the low bits.
    fn from_register(bits: u128) -> Self;
}

macro_rules! scalars {
    ($($(#[$generic:ident])? $type:ty: $width:expr, |$value:ident| $to:expr, |$bits:ident| $from:expr;)*) => {$(
        impl$(<$generic>)? Scalar for $type {
            const BITS: u32 = $width;

            #[inline(always)]
            fn to_register(self) -> u128 {
                let $value = self;
                $to as u128
            }

            #[inline(always)]
            fn from_register($bits: u128) -> Self {
                $from
            }
        }
    )*};
}

macro_rules! integers {
    ($($type:ty)*) => {
        scalars! { $($type: <$type>::BITS, |value| value, |bits| bits as $type;)* }
    };
}

integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

scalars! {
    bool: 1, |value| value, |bits| bits != 0;
    f16: 16, |value| value.to_bits(), |bits| f16::from_bits(bits as u16);
    bf16: 16, |value| value.to_bits(), |bits| bf16::from_bits(bits as u16);
    f32: 32, |value| value.to_bits(), |bits| f32::from_bits(bits as u32);
    f64: 64, |value| value.to_bits(), |bits| f64::from_bits(bits as u64);
    #[T] *const T: 64, |value| value as usize, |bits| bits as usize as *const T;
    #[T] *mut T: 64, |value| value as usize, |bits| bits as usize as *mut T;
    #[T] SharedPtr<T>: 32, |value| value.addr(), |bits| SharedPtr::from_addr(bits as u32);
}

/// Arrays that share one register, lowest element first.
macro_rules! packed {
    ($([$element:ty; $len:literal]: $($index:literal)*;)*) => {
        scalars! {$(
            [$element; $len]: $len * <$element as Scalar>::BITS,
            |value| (0 $(| lane(value[$index], $index))*),
            |bits| [$(Scalar::from_register(bits >> ($index * <$element as Scalar>::BITS))),*];
        )*}
    };
}

#[inline(always)]
fn lane<T: Scalar>(value: T, index: u32) -> u128 {
    (value.to_register() & ((1 << T::BITS) - 1)) << (index * T::BITS)
}

packed! {
    [u8; 2]: 0 1;
    [u8; 4]: 0 1 2 3;
    [i8; 4]: 0 1 2 3;
    [u16; 2]: 0 1;
    [i16; 2]: 0 1;
    [f16; 2]: 0 1;
    [bf16; 2]: 0 1;
    [f32; 2]: 0 1;
}

/// A marker for the Rust types that may stand in some operand.
pub trait Slot {
    /// One `u128` for each register.
    type Bits: Copy;
    /// The type that a variable gets if nothing else has given it one.
    type Usual;
}

/// A slot of one register that takes `T`.
pub trait Takes<T>: Slot<Bits = u128> {}

/// A slot of `N` registers, each a slot `S`.
pub struct Vector<S, const N: usize>(PhantomData<S>);

impl<S: Slot, const N: usize> Slot for Vector<S, N> {
    type Bits = [u128; N];
    type Usual = [S::Usual; N];
}

/// A type that may stand in slot `S`, whether that is one register or many.
pub trait Fits<S: Slot>: Copy {
    fn encode(value: Self) -> S::Bits;
    fn decode(bits: S::Bits) -> Self;
}

impl<S: Takes<T>, T: Scalar> Fits<S> for T {
    #[inline(always)]
    fn encode(value: T) -> u128 {
        value.to_register()
    }

    #[inline(always)]
    fn decode(bits: u128) -> T {
        T::from_register(bits)
    }
}

impl<S: Takes<T>, T: Scalar, const N: usize> Fits<Vector<S, N>> for [T; N] {
    #[inline(always)]
    fn encode(values: [T; N]) -> [u128; N] {
        let mut bits = [0; N];
        unroll::<N>(
            #[inline(always)]
            |index| bits[index] = values[index].to_register(),
        );
        bits
    }

    #[inline(always)]
    fn decode(bits: [u128; N]) -> [T; N] {
        let mut values = [T::from_register(0); N];
        unroll::<N>(
            #[inline(always)]
            |index| values[index] = T::from_register(bits[index]),
        );
        values
    }
}

/// A type that `#[holds]` can name.
#[diagnostic::on_unimplemented(
    message = "`holds` takes a value that lives in registers, or an array of them, found `{Self}`",
    label = "can't be held",
    note = "for a reference, name what it points to, as in `#[holds(*acc)]`"
)]
pub trait Held {
    /// Passes the value through an empty `asm!`, which the optimiser keeps in order with the blocks around it.
    fn hold(&mut self);
}

#[diagnostic::do_not_recommend]
impl<T: Held, const N: usize> Held for [T; N] {
    #[inline(always)]
    fn hold(&mut self) {
        unroll::<N>(
            #[inline(always)]
            |index| self[index].hold(),
        );
    }
}

macro_rules! held {
    ($($type:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Held for $type {
            #[inline(always)]
            fn hold(&mut self) {
                *self = super::pin(*self);
            }
        }
    )*};
}

// Halves are held in pairs, as the matrix instructions have them: taking a pair apart would copy it.
held!(u16 i16 u32 i32 f32 u64 i64 f64 [f16; 2] [bf16; 2] [u8; 4] [i8; 4]);
