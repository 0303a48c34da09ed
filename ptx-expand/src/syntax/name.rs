//! Names, with the macro context that they were written in.

use std::sync::LazyLock;

use proc_macro2::{Ident, Span, TokenTree};
use syn::ext::IdentExt;

use super::Cursor;
use crate::error::Range;

/// `x`, `%r1` or `$L`.
#[derive(Clone)]
pub(crate) struct Name {
    /// The spelling, with its `%` or `$`.
    pub text: String,
    pub ident: Ident,
    pub range: Range,
    /// Equal contexts prove that equal spellings are one name. Anything else is left to rustc to decide.
    pub context: Option<u32>,
}

impl Name {
    pub fn new(ident: Ident) -> Self {
        Self { text: ident.unraw().to_string(), range: ident.span().into(), context: context(ident.span()), ident }
    }

    pub fn parse(cursor: &mut Cursor) -> Option<Self> {
        let has_sigil = (cursor.at("%") || cursor.at("$")) && matches!(cursor.peek_at(1), Some(TokenTree::Ident(_)));
        let sigil = if has_sigil { cursor.take() } else { None };
        let mut name = Self::new(cursor.ident()?);
        if let Some(sigil) = sigil {
            (name.text, name.range.first) = (format!("{sigil}{}", name.text), sigil.span());
        }
        Some(name)
    }

    /// The spelling and the context.
    pub fn identity(&self) -> String {
        format!("{}#{}", self.text, self.context.unwrap_or_default())
    }

    /// Whether this and `other`, which is spelled alike, are surely one name.
    pub fn shares_context(&self, other: &Self) -> bool {
        self.context.is_some() && self.context == other.context
    }

    /// The name as Rust spells it. It may be a keyword, so it gets `r#` unless that would change its meaning.
    pub fn to_rust(&self) -> Ident {
        match self.ident.to_string().as_str() {
            "_" | "self" | "Self" | "super" | "crate" | "$crate" | "true" | "false" => self.ident.clone(),
            _ => Ident::new_raw(&self.text, self.ident.span()),
        }
    }

    /// Whether Rust could have this name.
    pub fn is_rust(&self) -> bool {
        !self.text.starts_with(['%', '$'])
    }
}

/// Stable Rust shows a span's context only in its debug text, `#7 bytes(1..2)`.
fn context(span: Span) -> Option<u32> {
    format!("{span:?}").strip_prefix('#')?.split_once(" bytes(")?.0.parse().ok()
}

/// Whether rustc runs the macro, and not an editor.
pub(crate) fn is_in_rustc() -> bool {
    static IS_IN_RUSTC: LazyLock<bool> = LazyLock::new(|| format!("{:?}", Span::call_site()).starts_with('#'));
    *IS_IN_RUSTC
}
