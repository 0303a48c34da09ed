//! The function that `#[kernel]` is on.

use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, Error, FnArg, Result, ReturnType, Signature, Type, Visibility, braced};

/// The statements stay as tokens, so that rustc is the one to report what is wrong with them.
pub(super) struct Function {
    pub attributes: Vec<Attribute>,
    visibility: Visibility,
    pub signature: Signature,
    inner_attributes: Vec<Attribute>,
    body: TokenStream,
}

impl Function {
    pub fn parse(item: TokenStream) -> Result<Self> {
        let parts = |input: ParseStream<'_>| {
            let (attributes, visibility, signature) =
                (input.call(Attribute::parse_outer)?, input.parse()?, input.parse()?);
            let block;
            braced!(block in input);
            let inner_attributes = block.call(Attribute::parse_inner)?;
            Ok(Self { attributes, visibility, signature, inner_attributes, body: block.parse()? })
        };
        let misplaced = |_| Error::new(Span::call_site(), "`#[kernel]` goes on a function with a body");
        let function = parts.parse2(item).map_err(misplaced)?;
        check(&function.signature)?;
        Ok(function)
    }

    /// The function again, with `prologue` before its statements.
    pub fn with_prologue(&self, prologue: &TokenStream) -> TokenStream {
        let Self { attributes, visibility, signature, inner_attributes, body } = self;
        quote_spanned!(Span::mixed_site()=> #(#attributes)* #visibility #signature { #(#inner_attributes)* #prologue #body })
    }

    /// Whether it has parameters other than lifetimes.
    pub fn is_generic(&self) -> bool {
        self.signature.generics.lifetimes().count() < self.signature.generics.params.len()
    }
}

fn check(signature: &Signature) -> Result<()> {
    let qualifiers = [
        ("const", signature.constness.map(|token| token.span)),
        ("async", signature.asyncness.map(|token| token.span)),
        ("extern", signature.abi.as_ref().map(|abi| abi.extern_token.span)),
    ];
    if let Some((qualifier, span)) = qualifiers.into_iter().find_map(|(word, span)| Some((word, span?))) {
        return Err(Error::new(span, format!("a kernel can't be `{qualifier}`; remove this")));
    }
    for input in &signature.inputs {
        match input {
            FnArg::Receiver(receiver) => {
                return Err(Error::new_spanned(receiver, "a kernel can't be a method; make it a free function"));
            }
            FnArg::Typed(input) if matches!(*input.ty, Type::ImplTrait(_)) => {
                let message = "a kernel's type needs a name; make it a type parameter, and list its `instances(…)`";
                return Err(Error::new_spanned(&input.ty, message));
            }
            FnArg::Typed(_) => {}
        }
    }
    match (&signature.output, &signature.variadic) {
        (ReturnType::Type(arrow, result), _) if !is_unit(result) => {
            Err(Error::new(arrow.spans[0], "a kernel returns nothing; write its result through a pointer"))
        }
        (_, Some(dots)) => Err(Error::new(dots.span(), "a kernel can't be variadic")),
        _ => Ok(()),
    }
}

fn is_unit(ty: &Type) -> bool {
    match ty {
        Type::Tuple(tuple) => tuple.elems.is_empty(),
        Type::Group(group) => is_unit(&group.elem),
        _ => false,
    }
}
