//! The GPU's half of what the macros expand to.

pub use core::arch::asm;

pub use ptx_macro::ptx_on_gpu as ptx;

use super::Scalar;
pub use crate::__block as block;
use crate::SharedPtr;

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

/// Keeps LLVM from duplicating the `asm!` that follows, or moving it under a branch.
///
/// rustc can't mark an `asm!` convergent. This intrinsic is, and protects its basic block; ptxas drops it as unused.
/// Other back ends lack it, so it is there only under ptx-build.
#[inline(always)]
pub fn converge() {
    #[cfg(ptx_sm = "75")]
    {
        unsafe extern "C" {
            #[link_name = "llvm.nvvm.activemask"]
            safe fn activemask() -> u32;
        }
        activemask();
    }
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

// A variable declared inside `asm!` would be duplicated by inlining, so ptx-build moves the declarations below to the
// module's scope. The comment that asks for it is ptx-isa's `marker::MODULE_DECLARATION`.

#[inline(always)]
pub fn shared<T, const SITE: u64>() -> SharedPtr<T> {
    const { assert!(cfg!(ptx_sm = "75"), "`shared!` needs ptx-build; with cuda_std, use its `shared_array!`") };
    let address;
    // SAFETY: this only takes an address.
    unsafe {
        asm!(
            "// ptx!: declare .shared .align {align} .b8 shared_{site}_{size}_{align}[{size}];",
            "mov.u32 {address}, shared_{site}_{size}_{align};",
            address = out(reg32) address,
            site = const SITE,
            size = const if size_of::<T>() == 0 { 1 } else { size_of::<T>() },
            align = const super::shared_alignment::<T>(),
            options(pure, nomem, nostack),
        );
    }
    SharedPtr::from_addr(address)
}

#[inline(always)]
pub fn dynamic_shared<T>() -> SharedPtr<T> {
    const { assert!(cfg!(ptx_sm = "75"), "`dynamic_shared` needs ptx-build; with cuda_std, use its `dynamic_shared_mem`") };
    let address;
    // SAFETY: this only takes an address.
    unsafe {
        asm!(
            "// ptx!: declare .extern .shared .align {align} .b8 dynamic_shared_{align}[];",
            "mov.u32 {address}, dynamic_shared_{align};",
            address = out(reg32) address,
            align = const if align_of::<T>() < 16 { 16 } else { align_of::<T>() },
            options(pure, nomem, nostack),
        );
    }
    SharedPtr::from_addr(address)
}
