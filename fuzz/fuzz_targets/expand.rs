//! Any text that Rust can split into tokens must expand without a panic, and soon.

#![no_main]

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use ptx_expand::Machine;
use quote::quote;

/// Turns `((…))` into the invisible group that holds a fragment of `macro_rules!`, which text can't spell.
fn with_fragments(tokens: TokenStream) -> TokenStream {
    let convert = |tree| {
        let TokenTree::Group(group) = tree else { return tree };
        match (group.delimiter(), &group.stream().into_iter().collect::<Vec<_>>()[..]) {
            (Delimiter::Parenthesis, [TokenTree::Group(inner)]) if inner.delimiter() == Delimiter::Parenthesis => {
                Group::new(Delimiter::None, with_fragments(inner.stream())).into()
            }
            (delimiter, _) => Group::new(delimiter, with_fragments(group.stream())).into(),
        }
    };
    tokens.into_iter().map(convert).collect()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(body) = text.parse().map(with_fragments) else { return };
    let target = "sm_90a".parse().ok();
    if let Ok(block) = ptx_expand::check(body.clone(), target) {
        block.to_ptx();
    }
    for machine in [Machine::Cpu, Machine::Gpu(target)] {
        ptx_expand::ptx(quote!(runtime { #body }), machine);
    }
});
