//! The CPU's half of what the macros expand to.

pub use ptx_macro::ptx_on_cpu as ptx;
pub use ptx_model::run;

use super::Scalar;
pub use crate::__print_on_cpu as print;
use crate::SharedPtr;

#[doc(hidden)]
#[macro_export]
macro_rules! __print_on_cpu {
    ($runtime:tt $ending:literal $($arguments:tt)*) => {
        $crate::__private::print_whole(::core::format_args!($($arguments)*), $ending)
    };
}

/// It formats first, since a `Display` may let another thread of the launch run.
pub fn print_whole(arguments: core::fmt::Arguments<'_>, ending: &str) {
    std::print!("{}{ending}", std::fmt::format(arguments));
}

pub fn pin<T: Scalar>(value: T) -> T {
    value
}

pub fn shared<T, Site>(_: Site) -> SharedPtr<T> {
    SharedPtr::from_addr(ptx_model::shared(super::site::<Site>(), size_of::<T>(), align_of::<T>()))
}

pub fn dynamic_shared<T>() -> SharedPtr<T> {
    SharedPtr::from_addr(ptx_model::dynamic_shared())
}
