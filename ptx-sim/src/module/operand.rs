//! An instruction's operands: their syntax, and the steps that make each a register or a constant.

use ptx_isa::Type;
use ptx_model::decode::{self, Argument, Selector, Slot, Value};
use ptx_model::ops::{Compute, Int, Integer, IntegerOp, Logic, LogicOp};

use super::builder::Builder;
use super::constant::Constant;
use super::scopes::Symbol;
use super::tokens::{Kind, Result, Tokens};
use crate::program::Action;
use crate::registers::{Computation, Register, Source};

/// What a value's text stands for.
#[derive(Clone, Copy)]
pub(super) enum Term<'a> {
    Register {
        name: &'a str,
        register: Register,
        bits: u32,
    },
    Constant(Constant),
    /// The address of something, and what is added to it.
    Symbol {
        name: &'a str,
        symbol: Symbol,
        offset: u64,
    },
}

/// The terms of one instruction. To ptx-model, each is the register that has its index here.
#[derive(Default)]
pub(super) struct Terms<'a>(pub Vec<Term<'a>>);

impl<'a> Terms<'a> {
    pub fn add(&mut self, term: Term<'a>) -> Value<'a> {
        self.0.push(term);
        Value::register(self.0.len() - 1)
    }

    /// Reads one operand.
    pub fn argument(&mut self, builder: &mut Builder<'a>, tokens: &mut Tokens<'a>) -> Result<Argument<'a>> {
        if tokens.eat("[") {
            let base = self.value(builder, tokens)?;
            let offset = if matches!(tokens.text, "+" | "-") { Constant::integer(tokens)? } else { 0 };
            let coordinates = if tokens.eat(",") { self.vector(builder, tokens)? } else { Vec::new() };
            tokens.expect("]")?;
            tokens.eat(".unified");
            return Ok(Argument::Address { base, offset: Value::Immediate(offset.into()), coordinates });
        }
        if tokens.text == "{"
            || matches!(builder.scopes.find(tokens.text), Some((Symbol::Registers { len: 2.., .. }, _)))
        {
            return self.vector(builder, tokens).map(Argument::Vector);
        }
        let first = self.value(builder, tokens)?;
        Ok(if tokens.eat("|") { Argument::Pair(first, self.value(builder, tokens)?) } else { Argument::Scalar(first) })
    }

    fn vector(&mut self, builder: &mut Builder<'a>, tokens: &mut Tokens<'a>) -> Result<Vec<Value<'a>>> {
        if let Some((Symbol::Registers { id, bits, len }, number)) = builder.scopes.find(tokens.text) {
            let name = tokens.advance();
            let element =
                |index| self.add(Term::Register { name, register: builder.register((id, number, index), bits), bits });
            return Ok((0..len).map(element).collect());
        }
        tokens.expect("{")?;
        tokens.list("}", |tokens| self.value(builder, tokens))
    }

    pub fn value(&mut self, builder: &mut Builder<'a>, tokens: &mut Tokens<'a>) -> Result<Value<'a>> {
        let sign = if matches!(tokens.text, "!" | "-") { tokens.advance() } else { "" };
        if Constant::is_next(tokens) || tokens.text == "-" {
            let constant = if sign.is_empty() { Constant::read(tokens) } else { Constant::read_after(sign, tokens) };
            return Ok(self.add(Term::Constant(constant?)));
        }
        let text = tokens.take(Kind::Name, "an operand")?;
        let (name, suffix) = text.split_once('.').map_or((text, None), |(name, suffix)| (name, Some(suffix)));
        match builder.scopes.find(name) {
            Some((Symbol::Registers { id, bits, len }, number)) => {
                let component =
                    |suffix| ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&known| known == suffix);
                let (element, selector) = match (suffix, suffix.and_then(component), suffix.and_then(Selector::parse)) {
                    (None, ..) if len == 1 => (0, None),
                    (_, Some(index), _) if index % 4 < len && len > 1 => (index % 4, None),
                    (.., selector @ Some(_)) if len == 1 => (0, selector),
                    _ => return tokens.error(format!("`{text}` is not one value")),
                };
                self.add(Term::Register { name, register: builder.register((id, number, element), bits), bits });
                Ok(Value::Register { index: self.0.len() - 1, inverted: sign == "!", negated: sign == "-", selector })
            }
            _ if !sign.is_empty() => {
                tokens.error(format!("`{sign}` must be followed by a register or a constant, not `{text}`"))
            }
            Some((symbol, _)) if suffix.is_none() => {
                let offset = if matches!(tokens.text, "+" | "-") { Constant::integer(tokens)? } else { 0 };
                Ok(self.add(Term::Symbol { name, symbol, offset }))
            }
            _ if text == "_" => Ok(Value::Sink),
            _ if name.starts_with('%') && ptx_isa::lookup(&Vec::from_iter(text.split('.'))).is_ok() => {
                Ok(Value::Special(text))
            }
            _ => tokens.error(format!("`{text}` is not declared")),
        }
    }

    /// The register that a slot writes, unless it is the sink.
    pub fn target(&self, slot: &Slot) -> std::result::Result<Option<Register>, String> {
        match slot.value {
            Value::Sink => Ok(None),
            Value::Register { index, inverted: false, negated: false, .. }
                if let Term::Register { name, register, bits } = self.0[index] =>
            {
                check_width(name, bits, slot).map(|()| Some(Register(register.0 + slot.word as u32)))
            }
            _ => Err(format!("its operand `{}` is written, and so must be a register", slot.name)),
        }
    }

    /// Where a slot is read from, once the steps that this adds have run. An address's offset is left out.
    pub fn source(&self, builder: &mut Builder, slot: &Slot) -> std::result::Result<Source, String> {
        let (term, inverted) = match slot.value {
            Value::Register { index, inverted, .. } => (self.0[index], inverted),
            Value::Special(name) => return Ok(special(builder, name, slot.word)),
            Value::Immediate(_) | Value::Sink => return Ok(Source::ZERO),
        };
        match term {
            Term::Register { name, register, bits } => {
                check_width(name, bits, slot)?;
                let source = Register(register.0 + slot.word as u32).into();
                let not = Compute::Logic(Logic { op: LogicOp::Not, ty: Int::unsigned(1) });
                match inverted {
                    true if bits == 1 => {
                        Ok(prepare(builder, |to| Action::Compute(Computation::new(not, &[source], &[Some(to)]))))
                    }
                    true => Err(format!("`{name}` is no predicate, and so can't have a `!`")),
                    false => Ok(source),
                }
            }
            Term::Constant(constant) => match constant.bits(slot.ty) {
                Some(bits) => Ok(builder.constant(if slot.word == 0 { bits } else { 0 })),
                None => Err(format!("its operand `{}` is a `.{}`, and so can't be a float", slot.name, slot.ty)),
            },
            Term::Symbol { name, symbol, offset } => address(builder, name, symbol, offset),
        }
    }

    /// The width of the register that a value is, if it is one.
    pub fn width(&self, value: Value) -> Option<u32> {
        match value {
            Value::Register { index, .. } if let Term::Register { bits, .. } = self.0[index] => Some(bits),
            _ => None,
        }
    }
}

fn check_width(name: &str, bits: u32, slot: &Slot) -> std::result::Result<(), String> {
    let needed = if slot.offset.is_some() { 32 } else { slot.ty.bits };
    if bits >= needed && (bits == 1) == (slot.ty == Type::PREDICATE) {
        return Ok(());
    }
    let kind = if bits == 1 { "is a predicate".into() } else { format!("has {bits} bits") };
    Err(format!("its operand `{}` is a `.{}`, but `{name}` {kind}", slot.name, slot.ty))
}

/// Adds a step that leaves a value in a new temporary.
fn prepare(builder: &mut Builder, action: impl FnOnce(Register) -> Action) -> Source {
    let temporary = builder.temporary();
    builder.push(None, action(temporary));
    temporary.into()
}

/// `base + offset`, in `bits` bits.
pub(super) fn sum(builder: &mut Builder, base: Source, offset: u64, bits: u32) -> Source {
    let (add, offset) =
        (Compute::Integer(Integer::plain(IntegerOp::Add, Int::unsigned(bits))), builder.constant(offset));
    prepare(builder, |to| Action::Compute(Computation::new(add, &[base, offset], &[Some(to)])))
}

fn special(builder: &mut Builder, name: &str, word: usize) -> Source {
    match decode::special(name, word) {
        Some(special) => prepare(builder, |to| Action::Special(special, to)),
        None if matches!(name, "%total_smem_size" | "%aggr_smem_size") => {
            prepare(builder, |to| Action::AllShared { with_reserved: name == "%aggr_smem_size", to })
        }
        // The driver sets these for launches of kinds that the simulator doesn't make.
        None if name.starts_with("%envreg") || name.starts_with("%pm") => Source::ZERO,
        None => {
            builder.unmodelled(&format!("`{name}` has no model"));
            Source::ZERO
        }
    }
}

fn address(builder: &mut Builder, name: &str, symbol: Symbol, offset: u64) -> std::result::Result<Source, String> {
    let base = match symbol {
        Symbol::Address(address) => return Ok(builder.constant(address.wrapping_add(offset))),
        Symbol::Function(index) => {
            let address = builder.function_address(index);
            return Ok(builder.constant(address.wrapping_add(offset)));
        }
        Symbol::Frame { offset: start, .. } => {
            return Ok(prepare(builder, |to| Action::LocalAddress(offset.wrapping_add(start as u64), to)));
        }
        Symbol::Shared(index) => {
            builder.draft.body.shared_variables.push(index);
            prepare(builder, |to| Action::SharedAddress(index, to))
        }
        Symbol::External => {
            builder.unmodelled(&format!("`{name}` is used, but the module doesn't define it"));
            Source::ZERO
        }
        _ => return Err(format!("`{name}` is a label, not a value")),
    };
    Ok(if offset == 0 { base } else { sum(builder, base, offset, 32) })
}
