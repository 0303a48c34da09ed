//! Conversions between operands and bits, written so that rustc checks the operands' types.

use std::fmt::Display;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::ToTokens;

use super::{Private, blamed_on, local, ours};
use crate::block::TypeCheck;

/// How many operand numbers ptx-runtime has a constant for. Operands that have one can share a trait.
const NUMBERS: usize = 8;

pub(super) struct Types<'a> {
    private: &'a Private,
    /// The message and the name of each trait defined so far.
    traits: Vec<(String, String)>,
    /// The items that the conversions need in scope.
    pub definitions: TokenStream,
}

impl<'a> Types<'a> {
    pub fn new(private: &'a Private) -> Self {
        Self { private, traits: Vec::new(), definitions: TokenStream::new() }
    }

    /// Checks `value` against the other slots that it stands in.
    pub fn check_again(&mut self, checks: &[TypeCheck], value: &Ident) -> TokenStream {
        let reads = checks.iter().map(|check| self.read(check, value));
        ours!(#(#reads;)*)
    }

    /// Gives `value` the slot's usual type if it has none yet, checks it, and converts it to bits.
    pub fn read(&mut self, check: &TypeCheck, value: &dyn ToTokens) -> TokenStream {
        let probe = self.convert(check, "encode", value);
        ours!(#probe.default_type())
    }

    /// Converts `bits` to a value, whose type is checked once it is known, and a probe that can give it the usual one.
    pub fn write(&mut self, check: &TypeCheck, bits: &Ident) -> TokenStream {
        self.convert(check, "decode", bits)
    }

    /// Calls a conversion of the operand's codec. The path spans the operand, since rustc reports an unmet bound on it.
    fn convert(&mut self, check: &TypeCheck, method: &str, argument: &dyn ToTokens) -> TokenStream {
        let (name, codec) = (self.check_trait(check), blamed_on("CODEC", check.range.last));
        let (private, method) = (self.private, Ident::new(method, Span::mixed_site()));
        let number = local("NUMBER_", if check.position.number < NUMBERS { check.position.number } else { 0 });
        ours!(#name::#codec.#method(#private::#number, #argument))
    }

    fn marker(&self, check: &TypeCheck) -> TokenStream {
        let (private, marker) = (self.private, Ident::new(&check.slot.marker(), Span::mixed_site()));
        match check.slot.len.map(Literal::usize_unsuffixed) {
            Some(len) => ours!(#private::Vector::<#private::#marker, #len>),
            None => ours!(#private::#marker),
        }
    }

    /// The trait that an operand must implement. It is defined here so that its error can name the instruction.
    fn check_trait(&mut self, check: &TypeCheck) -> Ident {
        let slot = &check.slot;
        let expected = slot.len.map_or_else(|| slot.accepted(), |len| format!("an array of {len} {}", slot.accepted()));
        let number: &dyn Display = if check.position.number < NUMBERS { &"{N}" } else { &check.position.number };
        let position = check.position.describe(number);
        let message = format!("{position} is {}, expected {expected}, found `{{Self}}`", slot.description());
        if let Some((_, name)) = self.traits.iter().find(|known| known.0 == message) {
            return blamed_on(name, check.range.first);
        }
        let stem = format!("{}{}", slot.marker(), if slot.len.is_some() { "Vector" } else { "Operand" });
        let taken = self.traits.iter().filter(|known| known.1.starts_with(&stem)).count();
        let name = if taken == 0 { stem } else { format!("{stem}{}", taken + 1) };
        let (private, marker, definition) = (self.private, self.marker(check), Ident::new(&name, Span::mixed_site()));
        let label = format!("expected {expected}");
        self.definitions.extend(ours!(#private::operand_trait!(#definition, #marker, #message, #label);));
        let ident = blamed_on(&name, check.range.first);
        self.traits.push((message, name));
        ident
    }
}
