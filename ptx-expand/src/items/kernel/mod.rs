//! `#[kernel]`, which makes a function a PTX entry.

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
            Machine::Cpu => on_cpu(&item, &function, &options),
            Machine::Gpu(Some(_)) => launcher::expand(function, &options),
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
    let item = held_to_options(function, options);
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

/// The function, which first has `cpu::launch` check the sizes. An attribute has no path to ptx-runtime, so it calls
/// ptx-model's `enter_kernel` by its symbol.
fn held_to_options(function: &Function, options: &Options) -> TokenStream {
    let Function { attributes, visibility, signature, inner_attributes, body } = function;
    let [max_threads, cluster] = ["max_threads", "cluster"].map(|name| {
        let values = options.bounds.iter().filter(|bound| bound.kind.name == name).flat_map(options::Bound::values);
        quote!(&[#(#values),*])
    });
    let symbol = concat!("ptx_model_enter_kernel_", env!("CARGO_PKG_VERSION"));
    quote_spanned!(Span::mixed_site()=> #(#attributes)* #visibility #signature {
        #(#inner_attributes)*
        {
            unsafe extern "Rust" {
                #[link_name = #symbol]
                #[track_caller]
                safe fn enter_kernel(max_threads: &[::core::primitive::u32], cluster: &[::core::primitive::u32]);
            }
            enter_kernel(#max_threads, #cluster);
        };
        #body
    })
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
