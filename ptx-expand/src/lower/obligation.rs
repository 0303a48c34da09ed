//! Has rustc check what the macro can't see: that operands are different places, and may be read when they are.

use proc_macro2::{Ident, TokenStream};
use quote::quote_spanned;

use super::{Private, ours};
use crate::block::{Expression, Obligation};

/// The checks that go before the block, and those that go after its results are written.
pub(super) fn lower(private: &Private, obligations: &[Obligation]) -> [TokenStream; 2] {
    let (mut before, mut after) = (TokenStream::new(), TokenStream::new());
    for obligation in obligations {
        let require_reference = |pointer: &Expression, name: &str| {
            let (name, pointer) = (Ident::new(name, proc_macro2::Span::mixed_site()), borrow(pointer));
            ours!(if false { #private::#name::check(#pointer); })
        };
        match obligation {
            Obligation::Unaliased(pointer) => before.extend(require_reference(pointer, "Unaliased")),
            Obligation::Readable(pointer) => before.extend(require_reference(pointer, "Readable")),
            Obligation::Apart { parent: Some(parent), places } => {
                let (parent, [first, second]) = (parent.value(), places.each_ref().map(Expression::value));
                let parent = ours!(#private::Parent::of(&raw const #parent).referent());
                before.extend(ours!(#parent.apart(&raw const #first, &raw const #second);));
            }
            // The second may be a constant, which has an address only when it is borrowed.
            Obligation::Apart { parent: None, places: [first, second] } => {
                let (first, second) = (first.value(), borrow(second));
                after.extend(ours!(#private::apart(&raw const #first, #second);));
            }
            Obligation::StillBorrowed(place) => {
                let place = place.value();
                after.extend(ours!(if false { let _ = #place; }));
            }
        }
    }
    [before, after].map(|checks| if checks.is_empty() { checks } else { unchecked(&checks) })
}

/// An expression that says whether any of `pointers` is raw, without evaluating them.
pub(super) fn any_is_raw(private: &Private, pointers: &[Expression]) -> TokenStream {
    let pointers = pointers.iter().map(borrow);
    let kinds = ours!(#((if false { #private::Followed::of(#pointers) } else { #private::Followed::NEW }).is_raw())|*);
    unchecked(&kinds)
}

fn borrow(expression: &Expression) -> TokenStream {
    let place = expression.value();
    let inside = if expression.is_place() { place } else { quote_spanned!(expression.expr.range.last=> (#place)) };
    quote_spanned!(expression.expr.range.first=> &#inside)
}

/// Each expression in here also stands where the user wrote it, so this hides nothing that is unsafe.
pub(super) fn unchecked(tokens: &TokenStream) -> TokenStream {
    ours!({ #[allow(unused_unsafe, static_mut_refs)] let checked = unsafe { #tokens }; checked };)
}
