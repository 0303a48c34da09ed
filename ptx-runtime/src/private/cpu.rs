//! The CPU's half of what the macros expand to.

pub use ptx_macro::ptx_on_cpu as ptx;
pub use ptx_model::Block;

use super::Scalar;
pub use crate::__run as run;
use crate::SharedPtr;

/// Runs a listing on the model, and gives the registers back. The block's own `unsafe` is asked for elsewhere.
#[doc(hidden)]
#[macro_export]
macro_rules! __run {
    ($listing:tt, $total:tt, $initial:tt) => {{
        let mut registers: [$crate::__private::u128; _] = $initial;
        static PTX_BLOCK: $crate::__private::Block = $crate::__private::Block::new($listing, $total);
        #[allow(unused_unsafe)]
        unsafe {
            PTX_BLOCK.run(&mut registers);
        }
        registers
    }};
}

pub fn pin<T: Scalar>(value: T) -> T {
    value
}

pub fn shared<T, const SITE: u64>() -> SharedPtr<T> {
    SharedPtr::from_addr(ptx_model::shared(SITE, size_of::<T>(), super::shared_alignment::<T>()))
}

pub fn dynamic_shared<T>() -> SharedPtr<T> {
    SharedPtr::from_addr(ptx_model::dynamic_shared())
}
