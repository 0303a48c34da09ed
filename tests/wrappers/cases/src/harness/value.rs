//! How arguments and results travel between the host and a kernel: as 64-bit words, whatever their layout on each side.

use core::fmt::Debug;

use ptx_runtime::{bf16, f16, thread};

/// An argument or a result of a `case!`.
pub trait Value: Copy + Debug {
    /// How many words it takes.
    const WORDS: usize;

    /// Makes it from the next words.
    fn take(next: &mut impl FnMut() -> u64) -> Self;

    /// Gives its words in order.
    fn give(self, put: &mut impl FnMut(u64));

    /// Whether the bits are equal, or both are NaN.
    fn same(self, other: Self) -> bool;

    /// The kernel of a `case!`: calls `call` on this thread's input.
    ///
    /// # Safety
    ///
    /// Both buffers have a value for each thread.
    #[inline(always)]
    unsafe fn apply<R: Value>(inputs: *const u64, outputs: *mut u64, call: impl Fn(Self) -> R) {
        let index = thread::index_1d() as usize;
        let (mut from, mut to) = (inputs.wrapping_add(index * Self::WORDS), outputs.wrapping_add(index * R::WORDS));
        let input = Self::take(&mut || unsafe {
            from = from.add(1);
            from.sub(1).read()
        });
        call(input).give(&mut |word| unsafe {
            to.write(word);
            to = to.add(1);
        });
    }
}

/// An argument that is the thread's index in the launch.
#[derive(Clone, Copy, Debug)]
pub struct Thread(pub u32);

/// An argument that is the same for all the lanes of a warp.
#[derive(Clone, Copy, Debug)]
pub struct Uniform<T>(pub T);

/// A user's own type, whose size is no multiple of a register's.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Particle {
    position: [i16; 3],
    mass: u16,
    tags: [u8; 2],
}

/// Implements [`Value`] for types that are another in disguise.
macro_rules! by_way_of {
    ($($(#[$generic:ident])? $type:ty as $inner:ty: $wrap:expr, $unwrap:expr $(, $is_nan:ident)?;)*) => {$(
        #[allow(clippy::redundant_closure_call)]
        impl$(<$generic: Value>)? Value for $type {
            const WORDS: usize = <$inner>::WORDS;

            #[inline(always)]
            fn take(next: &mut impl FnMut() -> u64) -> Self {
                $wrap(<$inner>::take(next))
            }

            #[inline(always)]
            fn give(self, put: &mut impl FnMut(u64)) {
                <$inner>::give($unwrap(self), put);
            }

            fn same(self, other: Self) -> bool {
                <$inner>::same($unwrap(self), $unwrap(other)) $(|| self.$is_nan() && other.$is_nan())?
            }
        }
    )*};
}

macro_rules! by_cast {
    ($($type:ty as $inner:ty),*) => {
        by_way_of! { $($type as $inner: |inner| inner as $type, |value| value as $inner;)* }
    };
}

by_cast!(u8 as u64, u16 as u64, u32 as u64, usize as u64, i8 as u64, i16 as u64, i32 as u64, i64 as u64);
by_cast!(isize as u64, i128 as u128);

by_way_of! {
    bool as u64: |word| word != 0, u64::from;
    u128 as [u64; 2]: |[low, high]: [u64; 2]| u128::from(high) << 64 | u128::from(low), |x| [x as u64, (x >> 64) as u64];
    f16 as u16: f16::from_bits, f16::to_bits, is_nan;
    bf16 as u16: bf16::from_bits, bf16::to_bits, is_nan;
    f32 as u32: f32::from_bits, f32::to_bits, is_nan;
    f64 as u64: f64::from_bits, f64::to_bits, is_nan;
    Option<u32> as (bool, u32): |(some, x): (bool, u32)| some.then_some(x), |x: Self| (x.is_some(), x.unwrap_or(0));
    Particle as [u16; 5]: bytemuck::cast, bytemuck::cast;
    Thread as u32: Thread, |thread: Self| thread.0;
    #[T] Uniform<T> as T: Uniform, |uniform: Self| uniform.0;
}

impl Value for u64 {
    const WORDS: usize = 1;

    #[inline(always)]
    fn take(next: &mut impl FnMut() -> u64) -> Self {
        next()
    }

    #[inline(always)]
    fn give(self, put: &mut impl FnMut(u64)) {
        put(self);
    }

    fn same(self, other: Self) -> bool {
        self == other
    }
}

impl<T: Value, const N: usize> Value for [T; N] {
    const WORDS: usize = N * T::WORDS;

    #[inline(always)]
    fn take(next: &mut impl FnMut() -> u64) -> Self {
        core::array::from_fn(|_| T::take(next))
    }

    #[inline(always)]
    fn give(self, put: &mut impl FnMut(u64)) {
        for element in &self {
            element.give(put);
        }
    }

    fn same(self, other: Self) -> bool {
        (0..N).all(|index| self[index].same(other[index]))
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),*))*) => {$(
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($type: Value),*> Value for ($($type,)*) {
            const WORDS: usize = 0 $(+ $type::WORDS)*;

            #[inline(always)]
            fn take(next: &mut impl FnMut() -> u64) -> Self {
                ($($type::take(next),)*)
            }

            #[inline(always)]
            fn give(self, put: &mut impl FnMut(u64)) {
                $(self.$index.give(put);)*
            }

            fn same(self, other: Self) -> bool {
                true $(&& self.$index.same(other.$index))*
            }
        }
    )*};
}

tuples!(() (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));
