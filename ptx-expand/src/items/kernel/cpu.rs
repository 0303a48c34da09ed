//! A kernel with options on the CPU, where rustc checks them and `cpu::launch` holds a launch to them.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

use super::function::Function;
use super::options::{Bound, Options};

/// The function, and what makes rustc check the options as it would for the GPU.
pub(super) fn expand(function: &Function, options: &Options) -> TokenStream {
    let (generics, bounds) = (&function.signature.generics, &function.signature.generics.where_clause);
    let values = options.bounds.iter().flat_map(Bound::values);
    let instances = options.entries(function).into_iter().map(|entry| entry.arguments);
    // rustc's errors about an instance name this copy of the signature.
    let mut name = function.signature.ident.clone();
    name.set_span(Span::mixed_site());
    let item = function.with_prologue(&size_check(options));
    quote_spanned!(Span::mixed_site()=>
        #item
        const _: () = {
            fn #name #generics() #bounds {
                #(let _ = #values;)*
            }
            #(let _: fn() = #name #instances;)*
        };
    )
}

/// A statement that has `cpu::launch` check the sizes. An attribute has no path to ptx-runtime, so it calls
/// ptx-model's `enter_kernel` by its symbol.
fn size_check(options: &Options) -> TokenStream {
    let [max_threads, cluster] = ["max_threads", "cluster"].map(|name| {
        let values = options.bounds.iter().filter(|bound| bound.kind.name == name).flat_map(Bound::values);
        quote!(&[#(#values),*])
    });
    let symbol = concat!("ptx_model_enter_kernel_", env!("CARGO_PKG_VERSION"));
    quote_spanned!(Span::mixed_site()=> {
        unsafe extern "Rust" {
            #[link_name = #symbol]
            #[track_caller]
            safe fn enter_kernel(max_threads: &[::core::primitive::u32], cluster: &[::core::primitive::u32]);
        }
        enter_kernel(#max_threads, #cluster);
    };)
}
