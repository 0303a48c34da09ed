//! `#[kernel]`, which makes a function a PTX entry.

use itertools::Itertools;
use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use ptx_isa::{Target, Targets, marker};
use quote::{quote, quote_spanned};

use crate::Machine;
use crate::error::{Error, Result, bail};
use crate::syntax::{Cursor, Number, OperandExpr, Root};

/// Each option, and the directive that it becomes.
/// Without `.explicitcluster`, ptxas also prepares for a launch with no clusters, and branches at each cluster barrier.
const OPTIONS: [(&str, &str); 3] =
    [("max_threads", ".maxntid"), ("min_blocks", ".minnctapersm"), ("cluster", ".explicitcluster .reqnctapercluster")];

/// Expands `#[kernel]`. Off the GPU, the function stays as it is.
pub fn kernel(options: TokenStream, item: TokenStream, machine: Machine) -> TokenStream {
    let checked =
        Function::parse(item.clone()).and_then(|function| Ok((directives(options, machine.target())?, function)));
    match (checked, machine) {
        (Ok((directives, function)), Machine::Gpu(_)) => function.into_entry(&directives),
        (Ok(_), Machine::Cpu) => item,
        (Err(error), _) => {
            let error = error.to_compile_error();
            quote!(#error #item)
        }
    }
}

/// A function's tokens, cut where `#[kernel]` adds to them.
struct Function {
    before_fn: Vec<TokenTree>,
    signature: Vec<TokenTree>,
    body: TokenTree,
}

impl Function {
    fn parse(item: TokenStream) -> Result<Self> {
        let mut tokens: Vec<TokenTree> = item.into_iter().collect();
        let word =
            |token: &TokenTree| if let TokenTree::Ident(ident) = token { ident.to_string() } else { String::new() };
        let (Some(start), Some(body @ TokenTree::Group(_))) =
            (tokens.iter().position(|token| word(token) == "fn"), tokens.pop())
        else {
            bail!(Span::call_site(), "`#[kernel]` goes on a function with a body");
        };
        let signature = tokens.split_off(start.min(tokens.len()));
        if let Some(qualifier) =
            tokens.iter().find(|token| matches!(word(token).as_str(), "async" | "const" | "extern"))
        {
            bail!(qualifier.span(), "a kernel can't be `{qualifier}`; remove this");
        }
        match signature.as_slice() {
            [_, name, ..] if !name.to_string().is_ascii() => bail!(name.span(), "a kernel's name must be ASCII"),
            [_, _, TokenTree::Punct(angle), ..] => {
                bail!(
                    angle.span(),
                    "a kernel can't be generic; make it a plain function, and call that from a kernel for each type"
                )
            }
            [_, _, _, TokenTree::Punct(arrow), _, result, ..] if result.to_string() != "()" => {
                bail!(arrow.span(), "a kernel returns nothing; write its result through a pointer")
            }
            _ => Ok(Self { before_fn: tokens, signature, body }),
        }
    }

    fn into_entry(self, directives: &[String]) -> TokenStream {
        let Self { before_fn, signature, body } = self;
        let lines = directives.iter().map(|directive| format!("{}{directive}", marker::ENTRY_DIRECTIVE));
        // An attribute has no path to ptx-runtime, so this is the one `asm!` that doesn't go through it.
        let body = match directives {
            [] => body.into(),
            _ => quote_spanned!(Span::mixed_site()=> {
                unsafe { ::core::arch::asm!(#(#lines,)* options(nomem, nostack)) };
                let () = #body;
            }),
        };
        quote_spanned!(Span::mixed_site()=> #[unsafe(no_mangle)] #(#before_fn)* extern "ptx-kernel" #(#signature)* #body)
    }
}

fn directives(options: TokenStream, target: Option<Target>) -> Result<Vec<String>> {
    let mut seen = Vec::new();
    Cursor::new(options, Span::call_site()).comma_separated(|cursor| {
        let span = cursor.span();
        let Some(&(option, directive)) = OPTIONS.iter().find(|(option, _)| cursor.eat_word(option)) else {
            return Err(cursor.expected("`max_threads`, `min_blocks` or `cluster`"));
        };
        if seen.contains(&option) {
            bail!(span, "`{option}` is given twice");
        }
        seen.push(option);
        if !cursor.eat("=") {
            return Err(cursor.expected("`=`"));
        }
        let numbers = if option == "cluster" { cluster(cursor, span, target)? } else { vec![count(cursor)?] };
        Ok(format!("{directive} {}", numbers.iter().map(i128::to_string).join(", ")))
    })
}

fn cluster(cursor: &mut Cursor, option: Span, target: Option<Target>) -> Result<Vec<i128>> {
    let needed = Targets::implying(&["sm_90".parse().map_err(|message: String| Error::new(option, message))?]);
    if let Some(target) = target.filter(|target| !needed.contains(*target)) {
        bail!(option, "clusters need {needed}, but this build is for {target}");
    }
    let sizes =
        cursor.group(Delimiter::Parenthesis).ok_or_else(|| cursor.expected("three sizes, as in `(2, 1, 1)`"))?;
    match cursor.enter(&sizes)?.comma_separated(count)? {
        sizes if sizes.len() == 3 => Ok(sizes),
        _ => bail!(sizes.span(), "expected three sizes, as in `(2, 1, 1)`"),
    }
}

fn count(cursor: &mut Cursor) -> Result<i128> {
    let expr = OperandExpr::parse(cursor, ",")?;
    match (&expr.place.root, &expr.place.steps[..], expr.sign) {
        (Root::Number(Number::Integer(count @ 1..=1024), _), [], None) => Ok(*count),
        _ => bail!(expr.range, "expected a literal from 1 to 1024"),
    }
}
