//! What the macros expand to. None of it is public API.

#![allow(missing_docs)]

mod addressed;
mod codec;
mod constant;
#[cfg_attr(target_arch = "nvptx64", path = "gpu.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "cpu.rs")]
mod machine;
mod operand;
mod places;
mod probe;
mod slots;

use core::hash::{Hash, Hasher};
pub use core::panic;
pub use core::primitive::{i128, u16, u32, u64, u128, usize};

pub use addressed::*;
pub use codec::*;
pub use constant::*;
pub use machine::*;
pub use operand::*;
pub use places::*;
pub use probe::*;
pub use ptx_macro::kernels;
pub use slots::*;

pub use crate::{__operand_trait as operand_trait, __unsafe_instruction as unsafe_instruction};

/// Defines the trait that checks the operands of one instruction. Only a local trait can name it in its error.
#[doc(hidden)]
#[macro_export]
macro_rules! __operand_trait {
    ($name:ident, $slot:ty, $message:tt, $label:tt) => {
        #[diagnostic::on_unimplemented(message = $message, label = $label)]
        trait $name<const N: $crate::__private::usize> {
            const CODEC: $crate::__private::Codec<Self, $slot, N>;
        }

        #[diagnostic::do_not_recommend]
        impl<T: $crate::__private::Fits<$slot>, const N: $crate::__private::usize> $name<N> for T {
            const CODEC: $crate::__private::Codec<T, $slot, N> = $crate::__private::Codec::NEW;
        }
    };
}

/// Defines a function whose call makes rustc ask for `unsafe`.
#[doc(hidden)]
#[macro_export]
macro_rules! __unsafe_instruction {
    ($name:ident) => {
        #[inline(always)]
        unsafe fn $name() {}
    };
}

/// The number of a `shared!`, given the type of a closure that is written there. That type differs for each place, for
/// each version of a crate, and for each instance of a generic function.
#[inline(always)]
fn site<Site>() -> u64 {
    /// A type's identity is a hash already.
    struct Bits(u64);

    impl Hasher for Bits {
        #[inline(always)]
        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.iter().fold(self.0, |bits, &byte| bits.rotate_left(8) ^ u64::from(byte));
        }

        #[inline(always)]
        fn finish(&self) -> u64 {
            self.0
        }
    }

    let mut bits = Bits(0);
    typeid::of::<Site>().hash(&mut bits);
    bits.finish()
}

/// The alignment that `shared!` gives a `T`: enough for the widest vector access that fits in it.
pub const fn shared_alignment<T>() -> usize {
    let widest = if size_of::<T>() >= 16 { 16 } else { 1 << (size_of::<T>() | 1).ilog2() };
    if align_of::<T>() > widest { align_of::<T>() } else { widest }
}
