//! `#[kernel]`, which makes a function a PTX entry.

mod function;
mod launcher;
mod options;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

use self::function::Function;
use self::options::Options;
use crate::Machine;

/// Expands `#[kernel]`. Off the GPU, the function stays as it is.
pub fn kernel(options: TokenStream, item: TokenStream, machine: Machine) -> TokenStream {
    let expanded = Function::parse(item.clone()).and_then(|function| {
        let options = Options::parse(options, &function, machine.target())?;
        Ok(match machine {
            Machine::Cpu => on_cpu(&item, &function, &options),
            #[cfg(feature = "gpu")]
            Machine::Gpu(Some(_)) => launcher::expand(function, &options),
            #[cfg(feature = "gpu")]
            Machine::Gpu(None) => without_ptx_build(function, &options),
        })
    });
    expanded.unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!(#error #item)
    })
}

/// The function, and what makes rustc check the options as it would for the GPU.
fn on_cpu(item: &TokenStream, function: &Function, options: &Options) -> TokenStream {
    if options.is_empty() {
        return item.clone();
    }
    let (generics, bounds) = (&function.signature.generics, &function.signature.generics.where_clause);
    let values = options.bounds.iter().flat_map(options::Bound::values);
    let instances = options.entries(function).into_iter().map(|entry| entry.arguments);
    quote_spanned!(Span::mixed_site()=>
        #item
        const _: () = {
            fn __ptx_options #generics() #bounds {
                #(let _ = #values;)*
            }
            #(let _: fn() = __ptx_options #instances;)*
        };
    )
}

/// A kernel as rustc itself knows them, for another back end or for an editor.
fn without_ptx_build(function: Function, options: &Options) -> TokenStream {
    let Function { attributes, visibility, mut signature, inner_attributes, body } = function;
    signature.abi = Some(syn::parse_quote_spanned!(Span::mixed_site()=> extern "ptx-kernel"));
    // An editor doesn't evaluate this, where it would show a `compile_error!`.
    let refusal = (!options.is_empty()).then(|| {
        quote_spanned!(Span::mixed_site()=> const _: () = ::core::panic!("the options of `#[kernel]` need ptx-build");)
    });
    quote_spanned!(Span::mixed_site()=>
        #refusal
        #[unsafe(no_mangle)] #(#attributes)* #visibility #signature { #(#inner_attributes)* #body }
    )
}
