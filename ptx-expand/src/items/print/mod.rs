//! `debug::print!` on the GPU.
//!
//! `core::fmt` makes indirect calls and takes every register. So each argument is first offered to ptx-runtime's own
//! small formatters, and goes through `core::fmt` only if its type or its format is beyond those.

mod format;

use std::collections::HashSet;

use itertools::Itertools;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Expr, LitStr, Token};

use self::format::{Piece, Which};

/// Expands a call. `input` is ptx-runtime's `$crate`, the text to end with, and then what `format_args!` takes.
pub fn print(input: TokenStream) -> TokenStream {
    let mut input = input.into_iter();
    let (runtime, ending, arguments) = (input.next(), input.next(), input.collect::<TokenStream>());
    let private = quote_spanned!(Span::mixed_site()=> #runtime::__private);
    let general = || quote_spanned!(Span::mixed_site()=> text.push_formatted(::core::format_args!(#arguments)););
    let steps = steps(&private, arguments.clone()).unwrap_or_else(general);
    quote_spanned!(Span::mixed_site()=> {
        let mut text = #private::Text::new();
        #steps
        text.push_str(#ending);
        text.print();
    })
}

/// The statements that append each piece. It gives nothing for a call that only rustc can read, or that is wrong.
fn steps(private: &TokenStream, arguments: TokenStream) -> Option<TokenStream> {
    let (format, mut arguments) = parse.parse2(arguments).ok()?;
    let (mut next, mut used) = (0, HashSet::new());
    let mut step = |piece: Piece| {
        let (which, spec, text) = match piece {
            Piece::Text(text) => return Some(quote_spanned!(Span::mixed_site()=> text.push_str(#text);)),
            Piece::Argument { which, spec, text } => (which, spec.to_tokens(private), text),
        };
        let index = match which {
            Which::Next => {
                next += 1;
                next - 1
            }
            Which::Index(index) => index,
            Which::Name(name) => match arguments.iter().position(|(given, _)| given.as_ref() == Some(&name)) {
                Some(index) => index,
                None => {
                    let mut captured: Ident =
                        syn::parse_str(&format!("r#{name}")).or_else(|_| Ident::parse_any.parse_str(&name)).ok()?;
                    captured.set_span(format.span());
                    arguments.push((Some(name), Expr::Verbatim(TokenTree::from(captured).into())));
                    arguments.len() - 1
                }
            },
        };
        used.insert(index);
        // This is where rustc checks the argument, so it stands at the user's tokens.
        let (value, alone) = (local(index), LitStr::new(&format!("{{:{text}}}"), format.span()));
        let written = arguments.get(index)?.1.span();
        let name = format_ident!("__ptx_argument", span = written);
        let blamed = quote_spanned!(written=> *#name);
        Some(quote_spanned!(Span::mixed_site()=>
            #private::Argument(#value).append(&mut text, const { &#spec }, |text| {
                let #name = #value;
                text.push_formatted(::core::format_args!(#alone, #blamed))
            });
        ))
    };
    let steps = format::parse(&format.value())?.into_iter().map(&mut step).collect::<Option<TokenStream>>()?;
    if used.len() < arguments.len() {
        return None;
    }
    let (names, values) = ((0..arguments.len()).map(local), arguments.iter().map(|(_, value)| value));
    Some(quote_spanned!(Span::mixed_site()=> match (#(&(#values),)*) {
        (#(#names,)*) => {
            #[allow(unused_imports)]
            use #private::Formatted as _;
            #steps
        }
    }))
}

fn local(index: usize) -> Ident {
    format_ident!("argument{index}", span = Span::mixed_site())
}

/// An argument, with its name if it has one.
type Argument = (Option<String>, Expr);

fn parse(input: ParseStream<'_>) -> syn::Result<(LitStr, Vec<Argument>)> {
    let (format, mut arguments) = (input.parse()?, Vec::new());
    while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
        let mut name = None;
        if input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
            name = Some(input.call(Ident::parse_any)?.unraw().to_string());
            input.parse::<Token![=]>()?;
        }
        arguments.push((name, input.parse()?));
    }
    let is_in_order = arguments.iter().map(|(name, _)| name.is_some()).is_sorted();
    let is_right = is_in_order && arguments.iter().filter_map(|(name, _)| name.as_ref()).all_unique();
    if is_right { Ok((format, arguments)) } else { Err(input.error("rustc has the words for this mistake")) }
}
