//! The options of `#[kernel]`.

use std::ops::RangeInclusive;

use proc_macro2::{Ident, Span, TokenStream};
use ptx_isa::{Target, Targets};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{AngleBracketedGenericArguments, Error, Expr, ExprLit, GenericArgument, Lit, Result, Token};

use super::function::Function;

/// An option whose value is one number or more.
pub(super) struct Kind {
    pub name: &'static str,
    /// The attribute of LLVM's that it becomes.
    pub attribute: &'static str,
    range: RangeInclusive<u32>,
    has_three_sizes: bool,
}

const KINDS: [Kind; 4] = [
    Kind { name: "max_threads", attribute: "nvvm.maxntid", range: 1..=1024, has_three_sizes: false },
    Kind { name: "min_blocks", attribute: "nvvm.minctasm", range: 1..=1024, has_three_sizes: false },
    Kind { name: "max_registers", attribute: "nvvm.maxnreg", range: 16..=255, has_three_sizes: false },
    Kind { name: "cluster", attribute: "nvvm.cluster_dim", range: 1..=1024, has_three_sizes: true },
];

pub(super) struct Options {
    pub bounds: Vec<Bound>,
    instances: Vec<Entry>,
}

/// Such as `max_threads = WARPS * 32`.
pub(super) struct Bound {
    pub kind: &'static Kind,
    numbers: Vec<Expr>,
}

/// A name in the PTX.
#[derive(Clone)]
pub(super) struct Entry {
    pub name: Ident,
    /// Such as `::<f32, 4>`, or nothing.
    pub arguments: TokenStream,
}

impl Options {
    pub fn parse(tokens: TokenStream, function: &Function, target: Option<Target>) -> Result<Self> {
        let (mut options, mut seen) = (Self { bounds: Vec::new(), instances: Vec::new() }, Vec::new());
        let parser = syn::meta::parser(|option| {
            let name = option.path.get_ident().map(Ident::to_string).unwrap_or_default();
            if seen.contains(&name) {
                return Err(option.error(format!("`{name}` is given twice")));
            }
            match KINDS.iter().find(|kind| kind.name == name) {
                Some(kind) => options.bounds.push(Bound::parse(kind, &option, target)?),
                None if name == "instances" => options.parse_instances(&option, function)?,
                None => {
                    let names: Vec<_> = KINDS.iter().map(|kind| format!("`{}`", kind.name)).collect();
                    return Err(option.error(format!("expected {} or `instances`", names.join(", "))));
                }
            }
            seen.push(name);
            Ok(())
        });
        parser.parse2(tokens)?;

        if function.is_generic() && options.instances.is_empty() {
            let name = function.signature.ident.unraw();
            let message = format!(
                "a generic kernel needs an entry for each use, as in `#[kernel(instances({name}_f32 = <f32>))]`"
            );
            return Err(Error::new_spanned(&function.signature.generics, message));
        }
        match options.entries(function).iter().find(|entry| !entry.name.to_string().is_ascii()) {
            Some(entry) => Err(Error::new(entry.name.span(), "a kernel's name must be ASCII")),
            None => Ok(options),
        }
    }

    fn parse_instances(&mut self, option: &ParseNestedMeta<'_>, function: &Function) -> Result<()> {
        if !function.is_generic() {
            return Err(option.error("only a generic kernel has instances; remove this"));
        }
        let example =
            |error: Error| Error::new(error.span(), "expected a list such as `instances(fill_f32 = <f32, 4>)`");
        let (generics, list) = (&function.signature.generics, instance_list(option.input).map_err(example)?);
        let wanted = generics.params.len() - generics.lifetimes().count();
        for (name, given) in list {
            if self.instances.iter().any(|earlier| earlier.name == name) {
                return Err(Error::new(name.span(), format!("`{name}` is given twice")));
            }
            let arguments = &given.args;
            let count = arguments.iter().filter(|it| !matches!(it, GenericArgument::Lifetime(_))).count();
            if count != wanted {
                let message = format!("`{name}` needs an argument for each generic parameter: {wanted}, not {count}");
                return Err(Error::new_spanned(&given, message));
            }
            self.instances.push(Entry { name, arguments: quote!(::<#arguments>) });
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.bounds.is_empty() && self.instances.is_empty()
    }

    /// The instances of a generic function, or else the one entry that has the function's name.
    pub fn entries(&self, function: &Function) -> Vec<Entry> {
        let itself = Entry { name: function.signature.ident.clone(), arguments: TokenStream::new() };
        if self.instances.is_empty() { vec![itself] } else { self.instances.clone() }
    }
}

/// Parses `(name = <f32, 4>, …)`.
fn instance_list(input: ParseStream<'_>) -> Result<Punctuated<(Ident, AngleBracketedGenericArguments), Token![,]>> {
    let list;
    syn::parenthesized!(list in input);
    let instance = |list: ParseStream<'_>| Ok((list.parse()?, list.parse::<Token![=]>().and_then(|_| list.parse())?));
    list.parse_terminated(instance, Token![,])
}

impl Bound {
    fn parse(kind: &'static Kind, option: &ParseNestedMeta<'_>, target: Option<Target>) -> Result<Self> {
        let value = option.value().map_err(|_| Error::new_spanned(&option.path, kind.expectation()))?;
        let numbers = match value.parse()? {
            number if !kind.has_three_sizes => vec![number],
            Expr::Tuple(sizes) if sizes.elems.len() == 3 => sizes.elems.into_iter().collect(),
            other => return Err(Error::new_spanned(other, "expected three sizes, as in `(2, 1, 1)`")),
        };
        let with_clusters = Targets::implying(&["sm_90".parse().map_err(|message: String| option.error(message))?]);
        if let Some(target) = target.filter(|target| kind.has_three_sizes && !with_clusters.contains(*target)) {
            return Err(Error::new_spanned(
                &option.path,
                format!("clusters need {with_clusters}, but this build is for {target}"),
            ));
        }
        let is_wrong = |number: &&Expr| match number {
            Expr::Lit(ExprLit { lit: Lit::Int(literal), .. }) => {
                !literal.base10_parse().is_ok_and(|number| kind.range.contains(&number))
            }
            Expr::Lit(_) => true,
            _ => false,
        };
        match numbers.iter().find(is_wrong) {
            Some(number) => Err(Error::new_spanned(number, kind.expectation())),
            None => Ok(Self { kind, numbers }),
        }
    }

    /// Each number as a constant `u32`, which fails to compile if it is out of range.
    pub fn values(&self) -> Vec<TokenStream> {
        let (message, least, most) = (self.kind.expectation(), self.kind.range.start(), self.kind.range.end());
        let value = |number: &Expr| {
            let refusal = quote_spanned!(number.span()=> ::core::panic!(#message));
            quote_spanned!(Span::mixed_site()=> const {
                let number = #number;
                let number = number as ::core::primitive::f64;
                if !(number >= #least as _ && number <= #most as _ && number % 1.0 == 0.0) { #refusal }
                number as ::core::primitive::u32
            })
        };
        self.numbers.iter().map(value).collect()
    }
}

impl Kind {
    fn expectation(&self) -> String {
        format!("`{}` takes a number from {} to {}", self.name, self.range.start(), self.range.end())
    }
}
