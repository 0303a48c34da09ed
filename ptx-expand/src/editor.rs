//! What an expansion gains in an editor: every use of an operand, even in a half-typed block, and a text to show over each mnemonic.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::rc::Rc;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use ptx_isa::{Operand, Role, Shape, Source};

use crate::RustSlot;
use crate::error::Range;
use crate::lower::ours;
use crate::syntax::keep_precedence;
use crate::tokens::is_punct;

/// What the parser saw, whether or not it made sense.
#[derive(Default)]
pub(crate) struct Notes {
    pub operands: Vec<Vec<TokenTree>>,
    /// The names of registers and labels.
    pub declared: HashSet<String>,
    pub loop_variables: Vec<Ident>,
    /// Each mnemonic, and where its words stand.
    pub mnemonics: Vec<(Rc<str>, Vec<Range>)>,
}

impl Notes {
    /// Each Rust operand as it was typed, since an editor finds, renames and completes only what reaches the expansion.
    ///
    /// This must come first there. To complete, rust-analyzer also expands the block with a word put in at the cursor,
    /// and takes the two expansions to be alike up to that word, though only one of them may have errors.
    pub fn operands(&self) -> TokenStream {
        let is_numbered = |word: &str, stems: &dyn Fn(&str) -> bool| {
            (word.trim_end_matches(|last: char| last.is_ascii_digit()).len()..word.len()).any(|len| stems(&word[..len]))
        };
        let is_rust =
            |tokens: &&Vec<TokenTree>| match tokens.iter().find(|token| !is_punct(token, '!') && !is_punct(token, '-'))
            {
                Some(TokenTree::Ident(word)) => {
                    let word = word.to_string();
                    word != "WARP_SZ"
                        && !self.declared.contains(&word)
                        && !is_numbered(&word, &|stem| self.declared.contains(stem))
                }
                Some(TokenTree::Punct(sign)) => !matches!(sign.as_char(), '%' | '$'),
                Some(TokenTree::Group(_)) => true,
                Some(TokenTree::Literal(_)) | None => false,
            };
        let operands = self.operands.iter().filter(is_rust).map(|tokens| match &tokens[..] {
            // A video instruction's selector is no field.
            [value @ .., dot, last]
                if is_punct(dot, '.') && is_numbered(&last.to_string(), &|stem| matches!(stem, "b" | "h")) =>
            {
                keep_precedence(value)
            }
            whole => keep_precedence(whole),
        });
        let variables = &self.loop_variables;
        ours!(#[allow(unused)] if false { #(let #variables = ::core::default::Default::default();)* #(let _ = #operands;)* })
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
