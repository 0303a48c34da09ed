//! Errors, and the source ranges that they point at.

use proc_macro2::{Literal, Span, TokenStream, TokenTree};
use quote::quote_spanned;

/// A run of tokens. Stable Rust can't join spans, so both ends are kept.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub first: Span,
    pub last: Span,
}

impl Range {
    pub fn of(tokens: &[TokenTree]) -> Self {
        let span = |token: Option<&TokenTree>| token.map_or_else(Span::call_site, TokenTree::span);
        Self { first: span(tokens.first()), last: span(tokens.last()) }
    }
}

impl From<Span> for Range {
    fn from(span: Span) -> Self {
        Self { first: span, last: span }
    }
}

/// One mistake in the user's tokens.
#[derive(Clone, Debug)]
pub struct Error {
    /// What is wrong, and what to write instead.
    pub message: String,
    /// The first token at fault.
    pub span: Span,
    last: Span,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(range: impl Into<Range>, message: impl Into<String>) -> Self {
        let Range { first, last } = range.into();
        Self { message: message.into(), span: first, last }
    }

    /// A `compile_error!` that rustc underlines from the first token at fault to the last.
    pub fn to_compile_error(&self) -> TokenStream {
        let message = Literal::string(&self.message);
        let mut call = quote_spanned!(self.span=> ::core::compile_error!);
        call.extend(quote_spanned!(self.last=> { #message }));
        call
    }
}

impl From<syn::Error> for Error {
    fn from(error: syn::Error) -> Self {
        Self::new(error.span(), error.to_string())
    }
}

/// Returns an [`Error`] on a span or range, with a formatted message.
macro_rules! bail {
    ($range:expr, $($message:tt)+) => {
        return Err($crate::error::Error::new($range, format!($($message)+)))
    };
}
pub(crate) use bail;
