//! The macros around `ptx!`.

mod angle;
mod kernel;

pub use angle::kernels;
pub use kernel::kernel;
