//! `kernels!`, which rewrites `ptx!< … >` to `ptx! { … }`.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::error::{Error, Result, bail};
use crate::syntax::keep_precedence;
use crate::tokens::{group, is_punct};

/// Expands `kernels!`.
pub fn kernels(items: TokenStream) -> TokenStream {
    match rewrite(items.clone(), 0) {
        Ok(rewritten) => rewritten.unwrap_or(items),
        Err(error) => error.to_compile_error(),
    }
}

/// Far deeper than rustc's own parser goes.
const DEEPEST: usize = 512;

/// The rewritten stream, or `None` if there is nothing to rewrite. An untouched group keeps all its properties.
fn rewrite(items: TokenStream, depth: usize) -> Result<Option<TokenStream>> {
    let tokens: Vec<TokenTree> = items.into_iter().collect();
    let (mut output, mut changed, mut rest) = (Vec::new(), false, tokens.as_slice());
    while let [first, after @ ..] = rest {
        rest = after;
        match (first, after) {
            (TokenTree::Ident(name), [bang, open, body @ ..])
                if name == "ptx" && is_punct(bang, '!') && is_punct(open, '<') =>
            {
                let end = closing_angle(body)
                    .ok_or_else(|| Error::new(open.span(), "this `ptx!<` is never closed; end it with `>`"))?;
                output.extend([
                    first.clone(),
                    bang.clone(),
                    group(Delimiter::Brace, keep_precedence(&body[..end]), open.span()),
                ]);
                (rest, changed) = (&body[end + 1..], true);
            }
            (TokenTree::Group(inner), _) if depth == DEEPEST => {
                bail!(inner.span(), "this is nested more than {DEEPEST} levels deep")
            }
            (TokenTree::Group(inner), _) => {
                let rewritten = rewrite(inner.stream(), depth + 1)?;
                changed |= rewritten.is_some();
                output.push(
                    rewritten.map_or_else(|| first.clone(), |inside| group(inner.delimiter(), inside, inner.span())),
                );
            }
            _ => output.push(first.clone()),
        }
    }
    Ok(changed.then(|| keep_precedence(&output)))
}

/// The index of the `>` that closes an invocation, past those of `t<4>` and of generic arguments.
fn closing_angle(body: &[TokenTree]) -> Option<usize> {
    let mut open = 0_usize;
    let mut tokens = body.iter().enumerate().peekable();
    while let Some((index, token)) = tokens.next() {
        let is_shift = is_punct(token, '<') && tokens.next_if(|(_, next)| is_punct(next, '<')).is_some();
        let is_arrow = is_punct(token, '-') && tokens.next_if(|(_, next)| is_punct(next, '>')).is_some();
        if is_punct(token, '>') && open == 0 {
            return Some(index);
        }
        open = open + usize::from(is_punct(token, '<') && !is_shift) - usize::from(is_punct(token, '>') && !is_arrow);
    }
    None
}
