//! Floats of every width.
//!
//! An instruction reads its operands exactly, computes exactly, and rounds once. The soft-float library does that for
//! every format and mode. Where the host's own floats give the same bits, they are used instead.

mod approximate;
mod arithmetic;
mod convert;
mod format;
mod real;

pub use approximate::{Approximate, Function};
pub use arithmetic::{Arithmetic, ArithmeticOp, Class, ClassTest};
pub use convert::Convert;
pub use format::{Encoding, Format, Modifiers, Rounding};
