//! Printing from a kernel.
//!
//! These are not at the crate's root, where a glob import would make them clash with std's.

#[cfg(any(target_arch = "nvptx64", test))]
mod decimal;
#[cfg(any(target_arch = "nvptx64", test))]
pub(crate) mod format;
#[cfg(test)]
mod tests;
#[cfg(any(target_arch = "nvptx64", test))]
pub(crate) mod text;

/// Prints to the host's standard output, with one of Rust's format strings.
///
/// One call's output is never split by another thread's. From a GPU, it appears when the host next waits for the
/// kernel. Numbers, strings and arrays of numbers are cheap to print. Any other type brings in `core::fmt`, which makes
/// the kernel much larger.
///
/// ```
/// use ptx_runtime::debug::print;
///
/// let (lane, sum) = (3, 0.5_f32);
/// print!("lane {lane:2}: {:.1}%\n", sum * 100.0);
/// ```
#[doc(inline)]
pub use crate::__print as print;
/// [`print!`], and then a new line.
///
/// ```
/// ptx_runtime::debug::println!("limbs {:#010x?}", [1_u32, 2]);
/// ```
#[doc(inline)]
pub use crate::__println as println;

#[doc(hidden)]
#[macro_export]
macro_rules! __print {
    ($($arguments:tt)*) => { $crate::__private::print!($crate "" $($arguments)*) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __println {
    () => { $crate::__private::print!($crate "\n" "") };
    ($($arguments:tt)*) => { $crate::__private::print!($crate "\n" $($arguments)*) };
}
