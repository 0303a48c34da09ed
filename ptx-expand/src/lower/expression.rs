//! Writes the user's expressions out again.

use proc_macro2::{Delimiter, Literal, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;

use super::ours;
use crate::block::Expression;
use crate::syntax::{Root, Sign, Step};
use crate::tokens::group;

impl Expression {
    /// The expression as written, for this round of its loops.
    pub(super) fn value(&self) -> TokenStream {
        self.build(&mut |part| part)
    }

    /// The expression, with `evaluate` applied to each part of it that computes something. A place that is used
    /// twice binds those parts to locals, so that they are evaluated once.
    pub(super) fn build(&self, evaluate: &mut dyn FnMut(TokenStream) -> TokenStream) -> TokenStream {
        let place = &self.expr.place;
        let steps = &place.steps[..self.steps];
        let stands_alone = steps.is_empty() && !self.signed;
        let mut tokens = match &place.root {
            Root::Name(name) => name.to_rust().to_token_stream(),
            Root::Number(_, literal) => literal.to_token_stream(),
            Root::Path(tokens, _) => tokens.clone(),
            Root::Constant(inside) => {
                let inside = self.with_loop_values(inside.tokens.clone());
                quote_spanned!(self.expr.range.first=> const { #inside })
            }
            Root::Value(value) => {
                let value = evaluate(self.with_loop_values(value.tokens.clone()));
                if stands_alone { value } else { ours!((#value)) }
            }
        };
        for (index, step) in steps.iter().enumerate() {
            if index > 0 && matches!(steps[index - 1], Step::Deref(_)) && !matches!(step, Step::Deref(_)) {
                tokens = group(Delimiter::Parenthesis, tokens, self.expr.range.first).into();
            }
            match step {
                Step::Deref(star) => tokens = quote_spanned!(*star=> *#tokens),
                Step::Field(field, _) => tokens.extend(quote_spanned!(field.span()=> .#field)),
                Step::Index(brackets, written, _) => {
                    let inside = match self.indices[index] {
                        Some(known) => Literal::i128_unsuffixed(known).into_token_stream(),
                        None => evaluate(self.with_loop_values(written.clone())),
                    };
                    tokens.extend([group(Delimiter::Bracket, inside, *brackets)]);
                }
            }
        }
        match self.expr.sign.filter(|_| self.signed) {
            Some((Sign::Not, span)) => quote_spanned!(span=> !#tokens),
            Some((Sign::Minus, span)) => quote_spanned!(span=> -#tokens),
            None => tokens,
        }
    }

    /// The loop variables are bound and not substituted, since a macro in the expression may use them too.
    fn with_loop_values(&self, tokens: TokenStream) -> TokenStream {
        if self.loop_values.is_empty() {
            return tokens;
        }
        let bindings = self.loop_values.iter().map(|(name, value)| {
            let value = Literal::i128_unsuffixed(*value);
            ours!(#[allow(unused_variables)] let #name = #value;)
        });
        ours!({ #(#bindings)* #tokens })
    }
}
