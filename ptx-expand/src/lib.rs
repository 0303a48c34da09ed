//! The compiler behind `ptx!`: tokens → syntax tree → checked block → Rust.
//!
//! This crate is internal. It is a library, and ptx-macro only a shell around it, so that tests, the fuzzer and
//! `cargo ptx` run the very code that the macro does.
//!
//! ```
//! let block = ptx_expand::check("mad.wide.u32 d, a, b, c;".parse().unwrap(), None).unwrap();
//! assert!(block.to_ptx().contains("mad.wide.u32 %arg0, %arg1, %arg2, %arg3;"));
//! ```

mod block;
mod check;
mod editor;
mod error;
mod items;
mod limits;
mod lower;
mod rust_types;
mod syntax;
mod tokens;
mod usage;

use std::cell::RefCell;
use std::rc::Rc;

pub use block::Block;
use editor::Notes;
pub use error::Error;
pub use items::{constant, kernel, kernels, print};
use proc_macro2::{Span, TokenStream, TokenTree};
use ptx_isa::Target;
pub use rust_types::{RustSlot, slots};
pub use usage::Usage;

/// Where the expanded code will run.
#[derive(Clone, Copy, Debug)]
pub enum Machine {
    /// On the CPU model.
    Cpu,
    /// On a GPU, whose target is known if ptx-build runs the build.
    Gpu(Option<Target>),
}

impl Machine {
    fn target(self) -> Option<Target> {
        match self {
            Self::Cpu => None,
            Self::Gpu(target) => target,
        }
    }
}

/// Parses and checks the body of an invocation. With no `target`, nothing is refused for the target's sake.
///
/// # Errors
///
/// Every mistake that can be seen without knowing the Rust operands' types.
pub fn check(body: TokenStream, target: Option<Target>) -> Result<Block, Vec<Error>> {
    let (block, errors) = check::check(syntax::parse(body, None), target);
    if errors.is_empty() { Ok(block) } else { Err(errors) }
}

/// Expands an invocation. `input` is ptx-runtime's `$crate`, and then the body in braces.
pub fn ptx(input: TokenStream, machine: Machine) -> TokenStream {
    let mut input = input.into_iter();
    let (Some(runtime), Some(TokenTree::Group(body))) = (input.next(), input.next()) else {
        return Error::new(Span::call_site(), "this macro is internal; use `ptx_runtime::ptx!`").to_compile_error();
    };
    let notes = (!syntax::is_in_rustc()).then(Rc::<RefCell<Notes>>::default);
    let (block, errors) = check::check(syntax::parse(body.stream(), notes.clone()), machine.target());
    lower::lower(&runtime, &block, &errors, machine, notes.map(|notes| notes.take()))
}
