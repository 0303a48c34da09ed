//! The GPU's half of what the macros expand to.

pub use core::arch::asm;

pub use ptx_macro::{print_on_gpu as print, ptx_on_gpu as ptx};

use super::Scalar;
pub use crate::__block as block;
use crate::SharedPtr;
pub use crate::debug::format::{Align, Argument, Formatted, Spec, Style};
pub use crate::debug::text::Text;

/// `asm!`, for crates that enable no feature. The block's own `unsafe` is asked for elsewhere.
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(asm_experimental_arch)]
macro_rules! __block {
    ($($arguments:tt)*) => {
        // The labels are in a scope of their own, so inlining can't duplicate them.
        #[allow(named_asm_labels, unused_unsafe)]
        unsafe { $crate::__private::asm!($($arguments)*) }
    };
}

#[inline(always)]
pub fn pin<T: Scalar>(value: T) -> T {
    macro_rules! through {
        ($class:ident $type:ty) => {{
            let mut bits = value.to_register() as $type;
            // SAFETY: the template is a comment.
            unsafe { asm!("// holds {}", inout($class) bits, options(nomem, nostack)) };
            T::from_register(bits.into())
        }};
    }
    match T::BITS {
        16 => through!(reg16 u16),
        32 => through!(reg32 u32),
        _ => through!(reg64 u64),
    }
}

// ptx-build puts addresses in the place of these. ptx-isa's `marker` describes them.
unsafe extern "C" {
    safe fn __ptx_shared(site: u64, size: usize, alignment: usize) -> u32;
    safe fn __ptx_dynamic_shared(alignment: usize) -> u32;
    safe fn __ptx_shared_to_generic(address: u32) -> *mut u8;
}

#[inline(always)]
pub fn shared<T, Site>(_: Site) -> SharedPtr<T> {
    const { assert!(cfg!(ptx_build = "2"), "`shared!` needs ptx-build; with cuda_std, use its `shared_array!`") };
    SharedPtr::from_addr(__ptx_shared(super::site::<Site>(), size_of::<T>(), super::shared_alignment::<T>()))
}

#[inline(always)]
pub fn dynamic_shared<T>() -> SharedPtr<T> {
    const { assert!(cfg!(ptx_build = "2"), "`dynamic_shared` needs ptx-build; with cuda_std, use its `dynamic_shared_mem`") };
    SharedPtr::from_addr(__ptx_dynamic_shared(align_of::<T>().max(16)))
}

/// The generic pointer for a shared address, in a form that the optimiser can see through.
#[cfg(ptx_build = "2")]
#[inline(always)]
pub fn shared_to_generic(address: u32) -> *mut u8 {
    __ptx_shared_to_generic(address)
}
