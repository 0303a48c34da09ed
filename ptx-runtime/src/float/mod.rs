//! Floats: rounding modes, fast approximations, and conversions to narrower formats.
//!
//! Rust's own operators round to nearest. Rounding down and up instead brackets the true result:
//!
//! ```
//! use ptx_runtime::float::{self, Round};
//!
//! let [low, high] = [Round::Down, Round::Up].map(|round| float::div(1.0_f32, 3.0, round));
//! assert!(f64::from(low) < 1.0 / 3.0 && 1.0 / 3.0 < f64::from(high));
//! ```
//!
//! The `fast_` functions trade the last bits for speed, and all but [`fast_tanh`] take subnormal numbers for zero. On a
//! CPU they stay within the same bounds, but don't give the GPU's bits.

/// Runs `$opcode` with the modifier for a [`Round`]. Once inlined with a constant, only that arm is left.
macro_rules! rounded {
    ($round:expr, $opcode:ident $(.$ty:ident)+ $($source:ident),+) => {
        rounded!($round, [rn rz rm rp], $opcode $(.$ty)+ $($source),+)
    };
    ($round:expr, [$nearest:ident $zero:ident $down:ident $up:ident], $opcode:ident $($rest:tt)+) => {
        match $round {
            Round::Nearest => rounded!(@ $opcode.$nearest $($rest)+),
            Round::Zero => rounded!(@ $opcode.$zero $($rest)+),
            Round::Down => rounded!(@ $opcode.$down $($rest)+),
            Round::Up => rounded!(@ $opcode.$up $($rest)+),
        }
    };
    (@ $opcode:ident $(.$modifier:ident)+ $($source:ident),+) => {{
        let result: Self;
        crate::ptx! { $opcode $(.$modifier)+ result, $($source),+; }
        result
    }};
}

mod approximate;
mod arithmetic;
mod convert;

pub use approximate::*;
pub use arithmetic::*;
pub use convert::*;

/// Where a result goes that its type can't hold exactly. Pass a constant, and choosing costs nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Round {
    /// To the nearest value, and to the even one in a tie: `.rn`.
    Nearest,
    /// Toward zero: `.rz`.
    Zero,
    /// Toward negative infinity: `.rm`.
    Down,
    /// Toward positive infinity: `.rp`.
    Up,
}
