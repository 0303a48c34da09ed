//! `debug::print!` on the GPU.
//!
//! `core::fmt` makes indirect calls and takes every register. So each argument is first offered to ptx-runtime's own
//! small formatters, and goes through `core::fmt` only if its type or its format is beyond those.

mod format;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, LitStr, Token};

use self::format::{Piece, Which};

/// Expands a call. `input` is ptx-runtime's `$crate`, the text to end with, and then what `format_args!` takes.
pub fn print(input: TokenStream) -> TokenStream {
    let mut input = input.into_iter();
    let (runtime, ending, arguments) = (input.next(), input.next(), input.collect::<TokenStream>());
    let private = quote_spanned!(Span::mixed_site()=> #runtime::__private);
    let finish = |steps: TokenStream| {
        quote_spanned!(Span::mixed_site()=> {
            let mut text = #private::Text::new();
            #steps
            text.push_str(#ending);
            text.print();
        })
    };
    // rustc checks the call in this form, whether or not it is the one that runs.
    let general = finish(quote_spanned!(Span::mixed_site()=> text.push_formatted(::core::format_args!(#arguments));));
    match steps(&private, arguments) {
        Some(steps) => {
            let quick = finish(steps);
            quote_spanned!(Span::mixed_site()=> if false #general else #quick)
        }
        None => general,
    }
}

/// The statements that append each piece. It gives nothing for a call that only rustc can read, or that is wrong.
fn steps(private: &TokenStream, arguments: TokenStream) -> Option<TokenStream> {
    let (format, mut arguments) = parse.parse2(arguments).ok()?;
    let mut next = 0;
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
        let (value, alone) = (local(index), format!("{{:{text}}}"));
        (index < arguments.len()).then(|| {
            quote_spanned!(Span::mixed_site()=>
                #private::Argument(#value).append(&mut text, const { &#spec }, |text| {
                    text.push_formatted(::core::format_args!(#alone, *#value))
                });
            )
        })
    };
    let steps = format::parse(&format.value())?.into_iter().map(&mut step).collect::<Option<TokenStream>>()?;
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
    Ok((format, arguments))
}
