//! What the macros expand to. None of it is public API.

#![allow(missing_docs)]

mod constant;
#[cfg_attr(target_arch = "nvptx64", path = "gpu.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "cpu.rs")]
mod machine;
mod operand;
mod places;
mod port;
mod slots;

pub use core::primitive::{i128, u16, u32, u64, u128, usize};
pub use core::{column, concat, line, module_path, panic};

pub use constant::*;
pub use machine::*;
pub use operand::*;
pub use places::*;
pub use port::*;
pub use ptx_macro::{kernels, site};
pub use slots::*;

pub use crate::{__operand_trait as operand_trait, __unsafe_instruction as unsafe_instruction};

/// Defines the trait that checks the operands of one instruction. Only a local trait can name it in its error.
#[doc(hidden)]
#[macro_export]
macro_rules! __operand_trait {
    ($name:ident, $slot:ty, $message:tt, $label:tt) => {
        #[diagnostic::on_unimplemented(message = $message, label = $label)]
        trait $name<const N: $crate::__private::usize> {
            const PORT: $crate::__private::Port<Self, $slot, N>;
        }

        #[diagnostic::do_not_recommend]
        impl<T: $crate::__private::Fits<$slot>, const N: $crate::__private::usize> $name<N> for T {
            const PORT: $crate::__private::Port<T, $slot, N> = $crate::__private::Port::NEW;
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

/// Identifies a `shared!` among all crates, by the FNV-1a hash of its place and its number in its own crate.
pub const fn site(place: &str, number: u64) -> u64 {
    let (mut hash, mut rest) = (0xcbf2_9ce4_8422_2325_u64, place.as_bytes());
    while let [byte, tail @ ..] = rest {
        (hash, rest) = ((hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3), tail);
    }
    hash ^ number
}

/// The alignment that `shared!` gives a `T`: enough for the widest vector access that fits in it.
pub const fn shared_alignment<T>() -> usize {
    let widest = if size_of::<T>() >= 16 { 16 } else { 1 << (size_of::<T>() | 1).ilog2() };
    if align_of::<T>() > widest { align_of::<T>() } else { widest }
}
