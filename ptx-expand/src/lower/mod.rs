//! Checked block in, Rust out.
//!
//! Both machines share a [frame] that reads the Rust operands as bits, checks their types, and writes the results back.
//! Between the two halves stands one `asm!` on the [gpu], or one call of the model on the [cpu].

mod cpu;
mod expression;
mod frame;
mod gpu;
mod obligation;
mod template;
mod types;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;

use crate::editor::Notes;
use crate::syntax::Sign;
use crate::{Block, Error, Machine};
use frame::Frame;

/// `quote!` with our own hygiene: the locals are hidden from the user's expressions, and lints leave the code alone.
macro_rules! ours {
    ($($tokens:tt)*) => {
        quote::quote_spanned!(proc_macro2::Span::mixed_site()=> $($tokens)*)
    };
}
pub(crate) use ours;

/// The path of ptx-runtime's hidden module. Nearly every line names it, and splicing in a `TokenStream` costs calls
/// into rustc that single tokens don't.
struct Private(Vec<TokenTree>);

impl ToTokens for Private {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        for token in &self.0 {
            token.to_tokens(tokens);
        }
    }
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
    let private = Private(ours!(#runtime::__private).into_iter().collect());
    let Frame { before, after } = Frame::new(&private, block);
    let middle = match machine {
        // rustc still checks the operands' types, so its errors show beside ours.
        _ if !errors.is_empty() => frame::placeholder(block),
        Machine::Gpu(_) => gpu::lower(&private, block),
        Machine::Cpu => cpu::lower(&private, block),
    };
    let for_editor = notes.map(|notes| [notes.operands(block, !errors.is_empty()), notes.hovers()]).into_iter().flatten();
    // As expressions, errors also stop rustc from complaining about variables that the block failed to write.
    let errors = errors.iter().map(|error| {
        let error = error.to_compile_error();
        ours!(let _ = #error;)
    });
    ours!({ #(#errors)* #before #middle #after #(#for_editor)* })
}
