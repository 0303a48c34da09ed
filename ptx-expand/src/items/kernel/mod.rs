//! `#[kernel]`, which makes a function a PTX entry.

mod cpu;
mod function;
mod launcher;
mod options;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

use self::function::Function;
use self::options::Options;
use crate::Machine;

/// Expands `#[kernel]`. Off the GPU, the function stays an ordinary one.
pub fn kernel(options: TokenStream, item: TokenStream, machine: Machine) -> TokenStream {
    let expanded = Function::parse(item.clone()).and_then(|function| {
        let options = Options::parse(options, &function, machine.target())?;
        Ok(match machine {
            Machine::Cpu if options.is_empty() => item.clone(),
            Machine::Cpu => cpu::expand(&function, &options),
            Machine::Gpu(Some(_)) => launcher::expand(function, &options),
            Machine::Gpu(None) => without_ptx_build(function, &options),
        })
    });
    expanded.unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!(#error #item)
    })
}

/// A kernel as rustc itself knows them, for another back end or for an editor.
fn without_ptx_build(mut function: Function, options: &Options) -> TokenStream {
    function.signature.abi = Some(syn::parse_quote_spanned!(Span::mixed_site()=> extern "ptx-kernel"));
    // An editor doesn't evaluate this, where it would show a `compile_error!`.
    let refusal = (!options.is_empty()).then(|| {
        quote_spanned!(Span::mixed_site()=> const _: () = ::core::panic!("the options of `#[kernel]` need ptx-build");)
    });
    let item = function.with_prologue(&TokenStream::new());
    quote_spanned!(Span::mixed_site()=> #refusal #[unsafe(no_mangle)] #item)
}
