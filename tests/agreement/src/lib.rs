//! Compares what `ptx!` accepts with what ptxas assembles. `CONTRIBUTING.md` describes the method.
//!
//! Statements flow one way: `mnemonics` picks spellings from a row of the table, `cases` gives them operands and
//! mutates them, `compare` puts each to the macro and to `ptxas`, and `report` sorts out the differences.

mod cases;
mod compare;
mod deliberate;
mod mnemonics;
mod operands;
mod page;
mod ptxas;
mod report;
mod statement;

pub use cases::Effort;
pub use compare::compare;
pub use deliberate::{Deliberate, RELEASES};
pub use page::generated_page;
pub use ptxas::{Job, Ptxas};
pub use report::Report;
