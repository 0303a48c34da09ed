//! Hands the Rust among the PTX to syn.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::parse::{Parse, ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Macro};

use super::Cursor;
use crate::error::{Range, Result, bail};
use crate::limits;
use crate::tokens::{group, is_punct, parenthesise, stream};

/// How many of the tokens that end an expression it may hold itself, as `f::<A, B>()` does a comma.
const INNER_ENDS: usize = 16;

/// Replaces any tokens that Rust doesn't have.
type Adapt<'a> = &'a dyn Fn(&[TokenTree]) -> TokenStream;

/// Parses the expression that comes next. Rust would go on past some of PTX's punctuation, so it stops at any of `ends`,
/// in which `{` stands for a group in braces.
pub(super) fn expression(cursor: &mut Cursor, ends: &str, adapt: Adapt<'_>) -> Result<(Expr, Range)> {
    let (start, rest) = (cursor.position, cursor.rest());
    let statement = rest.iter().take_while(|token| !is_punct(token, ';'));
    let inner = statement.clone().enumerate().filter(|(_, token)| is_among(token, ends)).map(|(len, _)| len);
    let mut first_error = None;
    for len in inner.chain(std::iter::once_with(|| statement.count())).take(INNER_ENDS).filter(|len| *len > 0) {
        match prefix(&rest[..len], adapt) {
            Ok((mut expr, unread)) if unread < len => {
                open_fragments(&mut expr);
                cursor.position += len - unread;
                return Ok((expr, cursor.range_since(start)));
            }
            Ok(_) => break,
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    let is_missing = cursor.peek().is_none_or(|token| is_among(token, ends));
    Err(first_error.filter(|_| !is_missing).unwrap_or_else(|| cursor.expected("a value")))
}

pub(super) fn is_among(token: &TokenTree, ends: &str) -> bool {
    match token {
        TokenTree::Punct(punct) => punct.as_char() == ';' || ends.contains(punct.as_char()),
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace && ends.contains('{'),
        _ => false,
    }
}

/// Parses the start of `tokens`, which are not empty, and says how many are left.
pub(super) fn prefix<T: Parse>(tokens: &[TokenTree], adapt: Adapt<'_>) -> Result<(T, usize)> {
    check_size(tokens.iter().cloned(), 0)?;
    // syn blames an early end on the group around it.
    let enclosed = group(Delimiter::Parenthesis, adapt(tokens), tokens[tokens.len() - 1].span());
    let parser = |input: ParseStream<'_>| {
        let inside;
        syn::parenthesized!(inside in input);
        Ok((inside.parse()?, inside.parse::<TokenStream>()?.into_iter().count()))
    };
    Ok(parser.parse2(enclosed.into())?)
}

/// syn recurses once for each operator and each group, so their number is limited. The items of a list count apart.
fn check_size(tokens: impl Iterator<Item = TokenTree>, outer: usize) -> Result<()> {
    const GROUP_WEIGHT: usize = limits::EXPRESSION / limits::NESTING;
    let (mut size, mut may_hold_commas) = (outer, false);
    for token in tokens {
        may_hold_commas |= is_among(&token, "<|");
        size += 1;
        if is_punct(&token, ';') || (is_punct(&token, ',') && !may_hold_commas) {
            (size, may_hold_commas) = (outer, false);
        } else if size > limits::EXPRESSION {
            bail!(token.span(), "this Rust expression is too long or too deep; give a part of it a name with `let`");
        } else if let TokenTree::Group(group) = token {
            check_size(group.stream().into_iter(), size + GROUP_WEIGHT - 1)?;
        }
    }
    Ok(())
}

/// rustc ignores the invisible group around a fragment of `macro_rules!` once we have moved it, so `$a * 2` would change
/// its meaning. With the groups gone from the tree, syn prints parentheses wherever they are needed.
pub(super) fn open_fragments(expr: &mut Expr) {
    struct Opener;
    impl VisitMut for Opener {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            while let Expr::Group(fragment) = expr {
                *expr = std::mem::replace(&mut fragment.expr, Expr::PLACEHOLDER);
            }
            visit_mut::visit_expr_mut(self, expr);
        }

        fn visit_macro_mut(&mut self, call: &mut Macro) {
            call.tokens = keep_precedence(&Vec::from_iter(call.tokens.clone()));
        }
    }
    Opener.visit_expr_mut(expr);
}

/// The same for tokens that are not parsed: fragments that need them get parentheses.
pub(crate) fn keep_precedence(tokens: &[TokenTree]) -> TokenStream {
    let needs_parentheses = |fragment: &Group, next: Option<&TokenTree>| {
        let inside = Vec::from_iter(fragment.stream());
        let before_postfix = next.is_some_and(|next| {
            matches!(next, TokenTree::Punct(punct) if matches!(punct.as_char(), '.' | '?'))
                || matches!(next, TokenTree::Group(group) if group.delimiter() != Delimiter::Brace)
        });
        // Anything too large for us to parse is surely an expression or an item, and an item ends in `;` or braces.
        match inside.last().map(|last| (prefix(&inside, &stream), last)) {
            Some((Ok((Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_), 0)), _)) => true,
            Some((Ok((Expr::Unary(_) | Expr::Reference(_) | Expr::RawAddr(_), 0)), _)) => before_postfix,
            Some((Err(_), last)) => !is_among(last, "{") && check_size(inside.iter().cloned(), 0).is_err(),
            _ => false,
        }
    };
    let keep = |(index, token): (usize, &TokenTree)| match token {
        TokenTree::Group(fragment)
            if fragment.delimiter() == Delimiter::None && needs_parentheses(fragment, tokens.get(index + 1)) =>
        {
            parenthesise(fragment)
        }
        _ => token.clone(),
    };
    tokens.iter().enumerate().map(keep).collect()
}
