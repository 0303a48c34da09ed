//! The Rust around a block: operands are read as bits before it, and written from bits after it.
//!
//! Operand `n` is read into the local `inN` and written from `outN`, as a `u128` or an array of them.

use proc_macro2::{Ident, Literal, Punct, Spacing, TokenStream};
use ptx_isa::Gather;
use quote::quote_spanned;

use super::types::{Checks, Types};
use super::{Private, local, ours};
use crate::RustSlot;
use crate::block::{Block, Constant, RustOperand, TypeCheck};
use crate::error::Range;
use crate::syntax::Name;

pub(super) struct Frame {
    pub before: TokenStream,
    pub after: TokenStream,
}

struct Builder<'a> {
    private: &'a Private,
    types: Types<'a>,
    hoisted: usize,
    before: TokenStream,
    after: TokenStream,
}

impl Frame {
    pub fn new(private: &Private, block: &Block, checks: Checks) -> Self {
        let (before, after) = (TokenStream::new(), TokenStream::new());
        let mut builder = Builder { private, types: Types::new(private, checks), hoisted: 0, before, after };
        builder.demand_unsafe(block);
        for names in &block.assumed_same {
            builder.confirm_same(names);
        }
        for constant in &block.constants {
            builder.check_constant(constant);
        }
        let holds_after = builder.hold(block);
        for (index, operand) in block.operands.iter().enumerate() {
            builder.operand(index, operand);
        }
        let Builder { types, mut before, mut after, .. } = builder;
        before.extend(types.definitions);
        after.extend(holds_after);
        Self { before, after }
    }
}

/// Each element of an array, or once `None` for a single value.
pub(super) fn elements(operand: &RustOperand) -> impl Iterator<Item = Option<usize>> {
    (0..operand.len.unwrap_or(1)).map(|element| operand.len.map(|_| element))
}

/// The bits that the frame read from an operand.
pub(super) fn input(index: usize, element: Option<usize>) -> TokenStream {
    let bits = local("in", index);
    element.map(Literal::usize_unsuffixed).map_or_else(|| ours!(#bits), |element| ours!(#bits[#element]))
}

/// Hands the frame the bits to write to an operand.
pub(super) fn output(index: usize, operand: &RustOperand, values: &[TokenStream]) -> TokenStream {
    let bits = local("out", index);
    if operand.len.is_some() { ours!(let #bits = [#(#values),*];) } else { ours!(let #bits = #(#values)*;) }
}

/// Stands for a block that has errors.
pub(super) fn placeholder(block: &Block) -> TokenStream {
    let mut outputs = TokenStream::new();
    for (index, operand) in block.operands.iter().enumerate() {
        if operand.is_written {
            outputs.extend(output(index, operand, &vec![ours!(0); operand.len.unwrap_or(1)]));
        }
    }
    outputs
}

/// A constant's value, as a constant expression of type `i128`.
pub(super) fn constant_value(private: &Private, constant: &Constant) -> TokenStream {
    let name = constant_name(constant);
    evaluate(private, constant, &ours!(#private::Immediate::of(&#name).settle()))
}

fn constant_name(constant: &Constant) -> Ident {
    Ident::new("__ptx_constant", constant.expression.term.range.first)
}

/// `settle` makes an untyped literal an `i128`. It needs methods that aren't `const`, so it goes in an unused closure.
fn evaluate(private: &Private, constant: &Constant, settle: &TokenStream) -> TokenStream {
    let (value, sign) = (constant.expression.value(), constant.negative.then(|| ours!(-)));
    let name = constant_name(constant);
    ours!({
        let #name = #value;
        let _ = || { #settle; };
        #sign #private::immediate!(#name)
    })
}

impl Builder<'_> {
    /// Calls an empty `unsafe fn` that is named after the first unsafe instruction.
    fn demand_unsafe(&mut self, block: &Block) {
        let Some(instruction) = block.instructions.iter().find(|instruction| !instruction.effects.safe) else { return };
        let private = self.private;
        if self.types.checks == Checks::Plain {
            return self.before.extend(ours!(#private::unsafe_instruction();));
        }
        let name = instruction.mnemonic.split(['.', ':']).filter(|word| !word.is_empty()).joined("_").to_lowercase();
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
            require(private, second.range, &ours!(#outer: { #inner: { break #outer false; } true }), &message);
        self.before.extend(ours!(#[allow(unused_labels, unreachable_code)] const _: () = #require;));
    }

    /// Evaluates a constant outside our `unsafe`, and checks its range.
    fn check_constant(&mut self, constant: &Constant) {
        let (position, range) = (constant.position.clone(), constant.expression.term.range);
        let check = self
            .types
            .read(&TypeCheck { slot: RustSlot::constant(constant.ty), position, range }, &constant_name(constant));
        let (private, value) = (self.private, evaluate(self.private, constant, &check));
        let runs = constant.legal.0.iter().map(|run| {
            let number = Literal::i128_unsuffixed;
            let (first, last, step) = (number(run.0), number(run.1), number(run.2));
            ours!((#first, #last, #step))
        });
        let message = format!("this constant is out of range: {} must be {}", constant.position, constant.legal);
        let require = require(
            private,
            constant.expression.term.range,
            &ours!(#private::is_among(#value, &[#(#runs),*])),
            &message,
        );
        self.before.extend(ours!(const { #require };));
    }

    /// Pins what `#[holds]` names on both sides of the block, and returns the second half. One `asm!` can't name them
    /// itself, since only rustc knows how many registers they are.
    fn hold(&mut self, block: &Block) -> TokenStream {
        let is_only_written = |variable: &Name| {
            let written = block.operands.iter().filter(|operand| !operand.is_read);
            written.filter_map(|operand| operand.expression.term.place.name()).any(|name| name.text == variable.text)
        };
        let mut after = TokenStream::new();
        for held in &block.held {
            let (private, place) = (self.private, held.build(&mut |part| self.hoist(part)));
            let borrow = quote_spanned!(held.term.range.first=> &mut #place);
            let pin = ours!(#private::Held::hold(#borrow););
            // What the block only writes has no value yet.
            if !held.term.place.name().is_some_and(is_only_written) {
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
        // With the user's span, rustc reports errors on the operand, and says nothing of macros.
        let value = Ident::new(&format!("__ptx_operand_{index}"), expression.term.range.first);
        let (strictest, others) = (&operand.checks[0], &operand.checks[1..]);
        if operand.is_read {
            let (bits, read) = (local("in", index), self.types.read(strictest, &value));
            let others = self.types.check_again(others, &value);
            self.before.extend(ours!(let #value = #tokens; let #bits = #read; #others));
        }
        if !operand.is_written {
            return;
        }
        let call = self.types.write(strictest, &local("out", index));
        let mut assigned = value.clone();
        assigned.set_span(value.span().located_at(expression.term.range.last));
        let assign = quote_spanned!(expression.term.range.first=> #tokens = #assigned);
        self.after.extend(ours!(let #value = #call; #assign;));
        if !operand.is_read {
            let others = self.types.check_again(others, &value);
            let settle = self.types.settle(strictest, &value);
            self.after.extend(ours!(#settle #others));
        }
    }
}

/// A constant expression that fails with `message` on `range`, unless `condition` holds.
fn require(private: &Private, range: Range, condition: &TokenStream, message: &str) -> TokenStream {
    let (name, arguments) = (quote_spanned!(range.first=> panic!), quote_spanned!(range.last=> ("{}", #message)));
    ours!({ use #private::panic; let holds = #condition; if !holds { #name #arguments } })
}
