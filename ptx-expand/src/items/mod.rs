//! The macros around `ptx!`.

mod angle;
mod constant;
mod kernel;
mod print;

pub use angle::kernels;
pub use constant::constant;
pub use kernel::kernel;
pub use print::print;
