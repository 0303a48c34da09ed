//! Making and recognising single tokens.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};

pub(crate) fn is_punct(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}

pub(crate) fn group(delimiter: Delimiter, inside: TokenStream, span: Span) -> TokenTree {
    let mut group = Group::new(delimiter, inside);
    group.set_span(span);
    group.into()
}

pub(crate) fn stream(tokens: &[TokenTree]) -> TokenStream {
    tokens.iter().cloned().collect()
}

/// The inside of `inner`, in parentheses that no lint calls needless.
pub(crate) fn parenthesise(inner: &Group) -> TokenTree {
    group(Delimiter::Parenthesis, inner.stream(), Span::mixed_site().located_at(inner.span()))
}

/// Every word in `tokens`, at any depth.
pub(crate) fn idents(tokens: TokenStream) -> Vec<Ident> {
    let inside = |token| match token {
        TokenTree::Group(group) => idents(group.stream()),
        TokenTree::Ident(ident) => vec![ident],
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(inside).collect()
}
