//! The CPU's half of what the macros expand to.

pub use ptx_macro::ptx_on_cpu as ptx;
pub use ptx_model::run;

use super::Scalar;
use crate::SharedPtr;

pub fn pin<T: Scalar>(value: T) -> T {
    value
}

pub fn shared<T, Site>(_: Site) -> SharedPtr<T> {
    SharedPtr::from_addr(ptx_model::shared(super::site::<Site>(), size_of::<T>(), super::shared_alignment::<T>()))
}

pub fn dynamic_shared<T>() -> SharedPtr<T> {
    SharedPtr::from_addr(ptx_model::dynamic_shared())
}
