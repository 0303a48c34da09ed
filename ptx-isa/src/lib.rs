//! The PTX instruction table and its matcher: a mnemonic goes in, and its typed [`Form`]s come out.
//!
//! This crate is internal to `ptx!`, and knows nothing of Rust tokens. The table is the text in `table/`, whose
//! `README.md` describes the notation.
//!
//! ```
//! let forms = ptx_isa::lookup(&["mad", "wide", "u32"]).unwrap();
//! assert_eq!(forms[0].to_string(), "mad.wide.u32 d: u64, a: u32, b: u32, c: u64");
//! ```

mod diagnose;
mod form;
pub mod marker;
mod notation;
mod row;
mod table;
mod target;
mod types;

pub use diagnose::{Mismatch, nearest, one_of};
pub use form::{Effects, Form, Operand, Role, Shape, Slot, Source, Values};
pub use row::{Choice, Row};
pub use table::{Entry, Family, entries, families, lookup};
pub use target::{Target, Targets, Version};
pub use types::{Kind, Space, Type};
