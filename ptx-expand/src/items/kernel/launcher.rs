//! A kernel as ptx-build takes it: the user's function, and a launcher that calls it.
//!
//! rustc's own kernels pass a slice as one parameter, and can't have one that is aligned above 16. A macro doesn't know
//! types, so a launcher has rustc describe each to ptx-build, through [`marker`]s. An attribute has no path to
//! ptx-runtime, so the markers are declared here.

use proc_macro2::{Ident, Span, TokenStream};
use ptx_isa::marker;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Attribute, FnArg, GenericParam, Meta, Pat, PatIdent, PatType, Type};

use super::function::Function;
use super::options::{Entry, Options};

pub(super) fn expand(mut function: Function, options: &Options) -> TokenStream {
    let exported_as = function.attributes.iter().find_map(|attribute| match unwrapped(attribute) {
        Meta::NameValue(pair) if pair.path.is_ident("export_name") && !function.is_generic() => Some(pair.value),
        _ => None,
    });
    // These would be about the entry, which is not this function.
    let is_about_entry =
        |it: &Attribute| ["export_name", "no_mangle", "inline"].iter().any(|name| unwrapped(it).path().is_ident(name));
    function.attributes.retain(|attribute| !is_about_entry(attribute));
    let launchers = options.entries(&function).into_iter().map(|entry| {
        let name =
            exported_as.as_ref().map_or(entry.name.unraw().to_string().to_token_stream(), ToTokens::to_token_stream);
        launcher(&function, options, &entry, &name)
    });

    let [kernel, attribute, parameter] = [marker::KERNEL, marker::KERNEL_ATTRIBUTE, marker::PARAMETER].map(ours);
    let item = function.with_prologue(&parameters(&function).filter_map(promise_unchanged).collect());
    quote_spanned!(Span::mixed_site()=>
        #[inline(never)] #item
        const _: () = {
            use ::core::primitive::{u8 as __ptx_u8, u32 as __ptx_u32, usize as __ptx_usize};
            unsafe extern "C" {
                safe fn #kernel(name: *const __ptx_u8, path: *const __ptx_u8);
                safe fn #attribute(name: *const __ptx_u8, x: __ptx_u32, y: __ptx_u32, z: __ptx_u32);
                safe fn #parameter(size: __ptx_usize, alignment: __ptx_usize, name: *const ::core::ffi::c_void) -> !;
            }
            #[inline(never)]
            fn __ptx_argument<T>() -> T {
                use ::core::mem::{align_of, size_of};
                #parameter(const { size_of::<T>() }, const { align_of::<T>() }, const { ::core::any::type_name::<T> as *const _ })
            }
            #(#launchers)*
        };
    )
}

fn launcher(function: &Function, options: &Options, entry: &Entry, name: &TokenStream) -> TokenStream {
    let [kernel, attribute] = [marker::KERNEL, marker::KERNEL_ATTRIBUTE].map(ours);
    let bounds = options.bounds.iter().map(|bound| {
        let (key, values) = (bound.kind.attribute, bound.values().into_iter().chain([quote!(0), quote!(0)]).take(3));
        quote_spanned!(Span::mixed_site()=> #attribute(const { ::core::concat!(#key, "\0").as_ptr() }, #(#values),*);)
    });
    let arguments = parameters(function).map(|parameter| {
        let conditions = conditions(parameter);
        quote_spanned!(Span::mixed_site()=> #(#conditions)* __ptx_argument())
    });
    // The launcher is as generic as the function, so that an option can depend on a parameter.
    let (callee, generics) = (&function.signature.ident, &function.signature.generics);
    let passed_on = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(parameter) => Some(&parameter.ident),
        GenericParam::Const(parameter) => Some(&parameter.ident),
        GenericParam::Lifetime(_) => None,
    });
    let (where_clause, instance, own_name) = (&generics.where_clause, &entry.arguments, entry.name.unraw().to_string());
    quote_spanned!(Span::mixed_site()=> {
        fn __ptx_launcher #generics() #where_clause {
            #kernel(
                const { ::core::concat!(#name, "\0").as_ptr() },
                const { ::core::concat!(::core::module_path!(), "::", #own_name, "\0").as_ptr() },
            );
            #(#bounds)*
            unsafe { #callee::<#(#passed_on),*>(#(#arguments),*) }
        }
        #[used]
        static __PTX_LAUNCHER: fn() = __ptx_launcher #instance;
    })
}

/// Tells ptx-build that a parameter is never changed, if it is `Copy` and not `mut`. Its address is then that of the
/// parameter itself, as a tensor map's must be, and not that of a copy on the stack.
fn promise_unchanged(parameter: &PatType) -> Option<TokenStream> {
    let Pat::Ident(PatIdent { ident: name, mutability: None, by_ref: None, .. }) = &*parameter.pat else { return None };
    // These are in registers. Leaving them alone keeps rustc's warning about one that is unused.
    let is_number = |name: &Ident| name.to_string().starts_with(char::is_lowercase);
    match &*parameter.ty {
        Type::Ptr(_) | Type::Reference(_) => return None,
        Type::Path(ty) if ty.path.get_ident().is_some_and(is_number) => return None,
        _ => {}
    }
    let (unchanged, conditions) = (ours(marker::UNCHANGED), conditions(parameter));
    // An inherent method wins over a trait's, where its bound holds.
    Some(quote_spanned!(Span::mixed_site()=> #(#conditions)* {
        struct __PtxParameter<T>(*const T);
        impl<T: ::core::marker::Copy> __PtxParameter<T> {
            #[inline(never)]
            fn __ptx_promise(self) {
                unsafe extern "C" {
                    safe fn #unchanged();
                }
                #unchanged();
            }
        }
        trait __PtxNotCopy {
            fn __ptx_promise(&self) {}
        }
        impl<T> __PtxNotCopy for __PtxParameter<T> {}
        __PtxParameter(&raw const #name).__ptx_promise();
    }))
}

fn parameters(function: &Function) -> impl Iterator<Item = &PatType> {
    function
        .signature
        .inputs
        .iter()
        .filter_map(|input| if let FnArg::Typed(input) = input { Some(input) } else { None })
}

fn conditions(parameter: &PatType) -> impl Iterator<Item = &Attribute> {
    parameter.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"))
}

/// What an attribute says, inside its `unsafe(…)` if it has one.
fn unwrapped(attribute: &Attribute) -> Meta {
    attribute
        .parse_args()
        .ok()
        .filter(|_| attribute.path().is_ident("unsafe"))
        .unwrap_or_else(|| attribute.meta.clone())
}

fn ours(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}
