//! What an expansion gains in an editor: every use of an operand, even in a half-typed block, and a text to show over each mnemonic.

use std::collections::HashMap;
use std::fmt::Write;
use std::rc::Rc;

use itertools::Itertools;
use proc_macro2::{Ident, Span, TokenStream};
use ptx_isa::{Operand, Role, Shape, Source};

use crate::RustSlot;
use crate::block::{Block, Expression};
use crate::error::Range;
use crate::lower::ours;

/// What the parser saw, whether or not it made sense.
#[derive(Default)]
pub(crate) struct Notes {
    pub operands: Vec<TokenStream>,
    /// Each mnemonic, and where its words stand.
    pub mnemonics: Vec<(Rc<str>, Vec<Range>)>,
}

impl Notes {
    /// An editor finds, renames and completes only what reaches the expansion. A block with errors has its operands there
    /// as they were typed; rustc would report each mistake a second time.
    pub fn operands(&self, block: &Block, has_errors: bool) -> TokenStream {
        let uses = block.uses.iter().unique_by(|expression| Rc::as_ptr(&expression.expr));
        let operands = if has_errors { self.operands.clone() } else { uses.map(Expression::value).collect() };
        ours!(if false { #(let _ = #operands;)* })
    }

    /// A documented type for each mnemonic, which each of its words refers to.
    pub fn hovers(&self) -> TokenStream {
        let (mut names, mut tokens) = (HashMap::new(), TokenStream::new());
        for (mnemonic, words) in &self.mnemonics {
            let name = names.entry(mnemonic).or_insert_with(|| {
                let name = Ident::new(&format!("{}_", mnemonic.replace(['.', ':'], "_")), Span::mixed_site());
                let text = describe(mnemonic)?;
                tokens.extend(ours!(#[doc = #text] #[allow(non_camel_case_types)] struct #name;));
                Some(name)
            });
            let uses = words.iter().filter_map(|word| Some(Ident::new(&name.as_ref()?.to_string(), word.last)));
            tokens.extend(ours!(#(let _: #uses;)*));
        }
        ours!({ #tokens })
    }
}

/// Each form of `mnemonic` with its operands' Rust types, as Markdown.
fn describe(mnemonic: &str) -> Option<String> {
    let mut text = String::new();
    for form in crate::check::lookup(mnemonic, &[], Span::call_site().into()).ok()?.iter() {
        let safety = if form.effects.safe { "" } else { ", and `unsafe`" };
        let _ = writeln!(text, "`{form}`\n\nIt needs {}{safety}.\n", form.targets);
        form.operands.iter().for_each(|operand| describe_operand(operand, &mut text));
        text.push('\n');
    }
    Some(text)
}

fn describe_operand(operand: &Operand, text: &mut String) {
    let (types, inner): (String, &[Operand]) = match &operand.shape {
        Shape::Scalar(slot) | Shape::Vector { slot, .. } if slot.source == Source::Constant => {
            (slot.values.as_ref().map_or("a constant".into(), |values| format!("a constant, {values}")), &[])
        }
        Shape::Scalar(slot) | Shape::Vector { slot, bare: true, .. } => (RustSlot::value(slot).accepted(), &[]),
        Shape::Vector { slot, len, .. } => (format!("{len} of {}", RustSlot::value(slot).accepted()), &[]),
        Shape::Address { space, rest } => (RustSlot::address(*space, operand.role).accepted(), rest),
        Shape::Pair(pair) => return pair.iter().for_each(|half| describe_operand(half, text)),
        Shape::Label | Shape::Sink => return,
    };
    let role = if operand.role == Role::In { "" } else { ", written" };
    let _ = writeln!(text, "- `{}`{role}: {types}", operand.name);
    inner.iter().for_each(|operand| describe_operand(operand, text));
}
