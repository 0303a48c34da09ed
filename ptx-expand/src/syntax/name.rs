//! Names, with the macro context that they were written in.

use std::sync::LazyLock;

use proc_macro2::{Ident, Span, TokenTree};
use syn::Expr;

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
        let (text, span) = (ident.to_string(), ident.span());
        let text = text.strip_prefix("r#").map_or_else(|| text.clone(), str::to_owned);
        Self { text, range: span.into(), context: context(span), ident }
    }

    pub fn parse(cursor: &mut Cursor) -> Option<Self> {
        let (Some(sigil @ ('%' | '$')), Some(TokenTree::Ident(_))) = (cursor.punct_at(0), cursor.peek_at(1)) else {
            return cursor.ident().map(Self::new);
        };
        let first = cursor.take()?.span();
        let mut name = Self::new(cursor.ident()?);
        name.text.insert(0, sigil);
        name.range.first = first;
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

    /// The name as Rust spells it. One that is a keyword needs `r#`.
    pub fn to_rust(&self) -> Ident {
        match syn::parse2(TokenTree::from(self.ident.clone()).into()) {
            Ok(Expr::Path(_) | Expr::Lit(_) | Expr::Infer(_)) => self.ident.clone(),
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
