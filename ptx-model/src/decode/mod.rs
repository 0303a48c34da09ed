//! From an instruction as it is written to a typed [`Operation`]. Strings end here.
//!
//! A [`Statement`] joins the written operands with the table's form, and flattens them into the values that are read
//! and written. [`Operation::of`] then says what it does.

mod argument;
mod arithmetic;
mod convert;
mod matrix;
mod memory;
mod mnemonic;
mod operation;
mod special;
mod statement;
mod video;

pub use argument::{Argument, Selector, Value};
pub use matrix::{mma, product, shape};
pub use memory::{Access, Ordering, Scope, Space, update};
pub use mnemonic::Mnemonic;
pub use operation::{Barrier, BarrierKind, Operation};
pub use special::special;
pub use statement::{Slot, Statement};
