//! Checked block in, Rust out.
//!
//! Both machines share a [frame] that reads the Rust operands as bits, checks their types, and writes the results back.
//! Between the two halves stands one `asm!` on the [gpu], or one call of the model on the [cpu].

mod addressed;
mod cpu;
mod expression;
mod frame;
mod gpu;
mod obligation;
mod template;
mod types;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};

use crate::editor::Notes;
use crate::syntax::{Sign, is_in_rustc};
use crate::{Block, Error, Machine};

/// `quote!` with our own hygiene: the locals are hidden from the user's expressions, and lints leave the code alone.
macro_rules! ours {
    ($($tokens:tt)*) => {
        quote::quote_spanned!(proc_macro2::Span::mixed_site()=> $($tokens)*)
    };
}
pub(crate) use ours;

/// The path of ptx-runtime's hidden module.
type Private = TokenStream;

/// A name of ours that rustc's errors should blame on the user's `span`. An editor would show it over the user's token.
fn blamed_on(name: &str, span: Span) -> Ident {
    Ident::new(name, if is_in_rustc() { span } else { Span::mixed_site() })
}

/// One of our locals.
fn local(name: &str, index: usize) -> Ident {
    Ident::new(&format!("{name}{index}"), Span::mixed_site())
}

/// A register's name with its sign and selector, as in `-r1.b0`.
fn decorate(name: &str, sign: Option<Sign>, selector: Option<&str>) -> String {
    let sign = sign.map_or("", |sign| if sign == Sign::Not { "!" } else { "-" });
    format!("{sign}{name}{}{}", if selector.is_some() { "." } else { "" }, selector.unwrap_or_default())
}

pub(crate) fn lower(
    runtime: &TokenTree,
    block: &Block,
    errors: &[Error],
    machine: Machine,
    notes: Option<Notes>,
) -> TokenStream {
    let private = ours!(#runtime::__private);
    let [before, after] = frame::lower(&private, block);
    let middle = match machine {
        // rustc still checks the operands' types, so its errors show beside ours.
        _ if !errors.is_empty() => {
            frame::outputs(block, |index| vec![ours!(0); block.operands[index].registers().len()])
        }
        Machine::Gpu(_) => gpu::lower(&private, block),
        Machine::Cpu => cpu::lower(&private, block),
    };
    let addresses = errors.is_empty().then(|| addressed::check(&private, &block.addressed)).flatten();
    let for_editor = notes.iter().flat_map(|notes| [notes.operands(), notes.hovers()]);
    // As expressions, errors also stop rustc from complaining about variables that the block failed to write.
    let errors = errors.iter().map(|error| {
        let error = error.to_compile_error();
        ours!(let _ = #error;)
    });
    ours!({ #(#for_editor)* #(#errors)* #before #middle #after #addresses })
}
