//! Catches a pointer from outside the block that leads to one of the block's own variables.
//!
//! No spelling or type shows this. A GPU checks only in a debug build, since a variable whose address is taken leaves
//! its register.

use proc_macro2::TokenStream;

use super::frame::input;
use super::{Private, obligation, ours};
use crate::block::{Addressed, Expression, Target};

/// The check, which goes after the block, when every variable has a value.
pub(super) fn check(private: &Private, addressed: &Addressed) -> Option<TokenStream> {
    if addressed.targets.is_empty() {
        return None;
    }
    // A lone name may be a constant, which has an address only when it is borrowed. A field may be packed.
    let pointer = |place: &Expression| {
        let tokens = place.value();
        if place.steps == 0 { ours!(&#tokens) } else { ours!(&raw const #tokens) }
    };
    let variables = addressed.variables.iter().map(|(place, [first, last])| {
        let pointer = pointer(place);
        ours!(#private::Reach::to(#pointer, #first, #last))
    });
    let targets = addressed.targets.iter().map(|(target, [first, last])| {
        let pointer = match target {
            Target::Place(place) => pointer(place),
            Target::Address { operand, offset } => {
                let base = input(*operand, None);
                ours!(#private::byte_at(#base, #offset))
            }
        };
        ours!(#private::Reach::to(#pointer, #first, #last))
    });
    let check = ours!(#private::unaddressed(&[#(#variables),*], &[#(#targets),*]));
    Some(obligation::unchecked(&ours!(if #private::CHECKS_ADDRESSES { #check })))
}
