//! The Rust around a block: operands are read as bits before it, and written from bits after it.
//!
//! Operand `n` is read into the local `inN` and written from `outN`, as a `u128` or an array of them.

use itertools::Itertools;
use proc_macro2::{Ident, Literal, Punct, Spacing, Span, TokenStream};
use quote::quote_spanned;

use super::types::Types;
use super::{Private, blamed_on, local, obligation, ours};
use crate::RustSlot;
use crate::block::{Block, Constant, Load, RustOperand, TypeCheck};
use crate::error::Range;
use crate::rust_types::Class;
use crate::syntax::{Name, is_in_rustc};

struct Builder<'a> {
    private: &'a Private,
    types: Types<'a>,
    hoisted: usize,
    before: TokenStream,
    /// What writes each operand back, and the index of the instruction that first writes it.
    stores: Vec<(Option<usize>, TokenStream)>,
}

/// What goes before the block, and what goes after it.
pub(super) fn lower(private: &Private, block: &Block) -> [TokenStream; 2] {
    let [before, checks_after] = obligation::lower(private, &block.obligations);
    let mut builder = Builder { private, types: Types::new(private), hoisted: 0, before, stores: Vec::new() };
    builder.demand_unsafe(block);
    for names in block.assumed_same.iter().filter(|_| is_in_rustc()) {
        builder.confirm_same(names);
    }
    for constant in &block.constants {
        builder.check_constant(constant);
    }
    let holds_after = builder.hold(block);
    for (index, operand) in block.operands.iter().enumerate() {
        builder.operand(index, operand);
    }
    let alike = block.operands.iter().enumerate().filter(|(_, operand)| operand.may_be_predicate());
    let alike = alike.map(|(index, operand)| operand_name(index, operand)).collect_vec();
    if !alike.is_empty() {
        builder.before.extend(ours!(let _are_predicates = #private::are_predicates([#(#alike),*]);));
    }
    let Builder { types, mut before, mut stores, .. } = builder;
    before.extend(types.definitions);
    stores.sort_by_key(|(first_write, _)| *first_write);
    let after = stores.into_iter().map(|(_, store)| store).chain([checks_after, holds_after]).collect();
    [before, after]
}

/// Each element of an array, or once `None` for a single value.
pub(super) fn elements(operand: &RustOperand) -> impl Iterator<Item = Option<usize>> {
    (0..operand.len.unwrap_or(1)).map(|element| operand.len.map(|_| element))
}

/// The local that holds an operand's value. With the user's span, rustc reports errors there and says nothing of macros.
pub(super) fn operand_name(index: usize, operand: &RustOperand) -> Ident {
    blamed_on(&format!("__ptx_operand_{index}"), operand.expression.expr.range.first)
}

/// The bits that the frame read from an operand.
pub(super) fn input(index: usize, element: Option<usize>) -> TokenStream {
    let bits = local("in", index);
    element.map(Literal::usize_unsuffixed).map_or_else(|| ours!(#bits), |element| ours!(#bits[#element]))
}

/// Hands the frame the bits of each operand that is written. `bits` gives them for the index of an operand.
pub(super) fn outputs(block: &Block, bits: impl Fn(usize) -> Vec<TokenStream>) -> TokenStream {
    let output = |(index, operand): (usize, &RustOperand)| {
        let (name, values) = (local("out", index), bits(index));
        if operand.len.is_some() { ours!(let #name = [#(#values),*];) } else { ours!(let #name = #(#values)*;) }
    };
    block.operands.iter().enumerate().filter(|(_, operand)| operand.is_written).map(output).collect()
}

/// A constant's value, as a constant expression of type `i128`.
pub(super) fn constant_value(private: &Private, constant: &Constant) -> TokenStream {
    let name = constant_name(constant);
    let marker = Ident::new(&RustSlot::new(Class::Immediate, constant.ty).marker(), Span::mixed_site());
    evaluate(private, constant, &ours!(#private::#marker::of(&#name).default_type()))
}

fn constant_name(constant: &Constant) -> Ident {
    blamed_on("__ptx_constant", constant.expression.expr.range.first)
}

/// `default_type` gives an untyped literal the slot's type. It needs methods that aren't `const`, so it goes in an unused closure.
fn evaluate(private: &Private, constant: &Constant, default_type: &TokenStream) -> TokenStream {
    let (value, sign) = (constant.expression.value(), constant.negative.then(|| ours!(-)));
    let name = constant_name(constant);
    ours!({
        let #name = #value;
        let _ = || { #default_type; };
        #sign #private::immediate!(#name)
    })
}

impl Builder<'_> {
    /// Calls an empty `unsafe fn` that is named after the first unsafe instruction.
    fn demand_unsafe(&mut self, block: &Block) {
        let Some(instruction) = block.instructions.iter().find(|instruction| !instruction.effects.safe) else { return };
        let private = self.private;
        let name = instruction.mnemonic.split(['.', ':']).filter(|word| !word.is_empty()).join("_").to_lowercase();
        let name =
            if instruction.mnemonic.contains('.') && name.is_ascii() { name } else { format!("{name}_instruction") };
        let name = Ident::new(&name, instruction.range.first);
        let arguments = quote_spanned!(instruction.range.last=> ());
        self.before.extend(ours!({ #private::unsafe_instruction!(#name); #name #arguments; }));
    }

    /// Labels obey the same hygiene as variables, and unlike them never clash with a constant.
    fn confirm_same(&mut self, [first, second]: &[Name; 2]) {
        let label = |name: &Name| {
            let mut quote = Punct::new('\'', Spacing::Joint);
            quote.set_span(name.ident.span());
            let name = Ident::new("name", name.ident.span());
            ours!(#quote #name)
        };
        let (outer, inner, private) = (label(first), label(second), self.private);
        let message = format!(
            "`{}` here and another `{}` in this block come from different macros, so they may not be one name; rename one",
            second.text, first.text
        );
        let require =
            require(private, second.range, &ours!(#outer: { let _ = #inner: { break #outer false; }; true }), &message);
        self.before.extend(ours!(#[allow(unused_labels, unreachable_code)] const _: () = #require;));
    }

    /// Evaluates a constant outside our `unsafe`, and checks its range.
    fn check_constant(&mut self, constant: &Constant) {
        let (position, range) = (constant.position.clone(), constant.expression.expr.range);
        let slot = RustSlot::new(Class::Immediate, constant.ty);
        let check = self.types.read(&TypeCheck { slot, position, range }, &constant_name(constant));
        let (private, value) = (self.private, evaluate(self.private, constant, &check));
        let runs = constant.legal.0.iter().map(|run| {
            let number = Literal::i128_unsuffixed;
            let (first, last, step) = (number(run.0), number(run.1), number(run.2));
            ours!((#first, #last, #step))
        });
        let message = format!("this constant is out of range: {} must be {}", constant.position, constant.legal);
        let require = require(private, range, &ours!(#private::is_among(#value, &[#(#runs),*])), &message);
        self.before.extend(ours!(const { #require };));
    }

    /// Pins what `#[holds]` names on both sides of the block, and returns the second half. One `asm!` can't name them
    /// itself, since only rustc knows how many registers they are.
    fn hold(&mut self, block: &Block) -> TokenStream {
        let is_only_written = |variable: &Name| {
            let written = block.operands.iter().filter(|operand| !operand.is_read);
            written.filter_map(|operand| operand.expression.expr.place.name()).any(|name| name.text == variable.text)
        };
        let mut after = TokenStream::new();
        for held in &block.held {
            let (private, place) = (self.private, held.build(&mut |part| self.hoist(part)));
            let borrow = quote_spanned!(held.expr.range.first=> &mut #place);
            let pin = ours!(#private::Held::hold(#borrow););
            // What the block only writes has no value yet.
            if !held.expr.place.name().is_some_and(is_only_written) {
                self.before.extend(pin.clone());
            }
            after.extend(pin);
        }
        after
    }

    fn hoist(&mut self, part: TokenStream) -> TokenStream {
        self.hoisted += 1;
        let name = local("part", self.hoisted);
        self.before.extend(ours!(#[allow(unused_mut)] let mut #name = #part;));
        ours!(#name)
    }

    fn operand(&mut self, index: usize, operand: &RustOperand) {
        let expression = &operand.expression;
        let tokens =
            if operand.is_written { expression.build(&mut |part| self.hoist(part)) } else { expression.value() };
        let value = operand_name(index, operand);
        let (strictest, others) = (&operand.checks[0], &operand.checks[1..]);
        // Behind a reference, a needless access harms nobody, and plain code is faster.
        let is_raw = local("is_raw", index);
        if operand.load != Load::Never && (operand.load != Load::Always || operand.store_if.is_some()) {
            let is_static = expression.expr.place.item_name().is_some() && operand.is_written;
            let kind = if is_static { ours!(true;) } else { obligation::any_is_raw(self.private, &operand.pointers) };
            self.before.extend(ours!(let #is_raw = #kind));
        }
        let (bits, zero) = (local("in", index), operand.len.map_or_else(|| ours!(0), |len| ours!([0; #len])));
        let is_loaded = operand.is_read && operand.load != Load::Never;
        if is_loaded {
            // rustc spends time on each local, so only a value that is used again gets one.
            let binding = (!others.is_empty() || operand.may_be_predicate()).then(|| ours!(let #value = #tokens;));
            let read = self.types.read(strictest, if binding.is_some() { &value } else { &tokens });
            let others = self.types.check_again(others, &value);
            self.before.extend(match operand.load {
                Load::If { guard, negated } => {
                    let guard = input(guard, None);
                    ours!(let #bits = if (#guard == 0) == #negated || !#is_raw { #binding #others #read } else { #zero };)
                }
                _ => ours!(#binding let #bits = #read; #others),
            });
        } else if operand.is_read {
            self.before.extend(ours!(let #bits = #zero;));
        }
        if !operand.is_written {
            return;
        }
        let call = self.types.write(strictest, &local("out", index));
        let assigned = blamed_on(&value.to_string(), value.span().located_at(expression.expr.range.last));
        let assign = quote_spanned!(expression.expr.range.first=> #tokens = #assigned);
        let mut store = ours!(let (#value, _probe) = #call; #assign;);
        if !is_loaded {
            store.extend([ours!(_probe.default_type();), self.types.check_again(others, &value)]);
        }
        if let Some(flag) = &operand.store_if {
            let (private, or_harmless) = (self.private, is_loaded.then(|| ours!(|| !#is_raw)));
            self.before.extend(ours!(let mut #flag: #private::u32 = 0;));
            store = ours!(if #flag != 0 #or_harmless { #store });
        }
        self.stores.push((operand.first_write, store));
    }
}

/// A constant expression that fails with `message` on `range`, unless `condition` holds.
fn require(private: &Private, range: Range, condition: &TokenStream, message: &str) -> TokenStream {
    let (name, arguments) = (blamed_on("panic", range.first), quote_spanned!(range.last=> ("{}", #message)));
    ours!({ use #private::panic; let holds = #condition; if !holds { #name! #arguments } })
}
