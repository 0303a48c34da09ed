//! `#[constant]`, which puts a static in constant memory.

use proc_macro2::{Span, TokenStream};
use ptx_isa::marker;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Error, ItemStatic, Result, StaticMutability};

use crate::Machine;

/// Expands `#[constant]`. Off the GPU, the static stays as it is.
pub fn constant(options: TokenStream, item: TokenStream, machine: Machine) -> TokenStream {
    match parse(options, item.clone()) {
        Ok(item) if machine.target().is_some() => on_gpu(&item),
        Ok(_) => item,
        Err(error) => {
            let error = error.into_compile_error();
            quote!(#error #item)
        }
    }
}

fn parse(options: TokenStream, item: TokenStream) -> Result<ItemStatic> {
    if !options.is_empty() {
        return Err(Error::new_spanned(options, "`#[constant]` has no options; remove this"));
    }
    let advice = |error: Error| Error::new(error.span(), "`#[constant]` goes on a `static` that has a value");
    let item: ItemStatic = syn::parse2(item).map_err(advice)?;
    if let StaticMutability::Mut(keyword) = item.mutability {
        return Err(Error::new(keyword.span, "only the host can write constant memory; remove `mut`"));
    }
    if !item.ident.to_string().is_ascii() {
        return Err(Error::new(item.ident.span(), "a `#[constant]` static's name must be ASCII"));
    }
    Ok(item)
}

/// The user's name is for a declaration. rustc would put the first value of a definition in the place of a read.
fn on_gpu(item: &ItemStatic) -> TokenStream {
    let ItemStatic { attrs, vis, ident, ty, expr, .. } = item;
    let (name, reader) = (ident.unraw().to_string(), marker::CONSTANT_READER);
    let section = format!("{}{name}", marker::CONSTANT_SECTION);
    // The symbol is the name already.
    let attributes = attrs.iter().filter(|it| !["no_mangle", "unsafe"].iter().any(|name| it.path().is_ident(name)));
    let symbol = quote_spanned!(Span::mixed_site()=> ::core::concat!(::core::module_path!(), "::", #name));
    quote_spanned!(Span::mixed_site()=>
        #[allow(improper_ctypes)]
        unsafe extern "C" {
            #(#attributes)*
            #[link_name = ::core::concat!(#symbol, #reader)]
            #vis safe static #ident: #ty;
        }
        const _: () = {
            #[unsafe(export_name = #symbol)]
            #[unsafe(link_section = #section)]
            static __PTX_CONSTANT: #ty = #expr;

            #[diagnostic::on_unimplemented(
                message = "only the host can write constant memory, but a kernel could change a `{Self}`",
                label = "this has an atomic or a cell in it; remove `#[constant]`"
            )]
            trait __PtxUnchanging {}
            #[diagnostic::do_not_recommend]
            impl<T: ::core::marker::Freeze> __PtxUnchanging for T {}
            const fn __ptx_require<T: __PtxUnchanging>() {}
            __ptx_require::<#ty>();
        };
    )
}
