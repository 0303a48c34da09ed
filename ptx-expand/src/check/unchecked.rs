//! `#[unchecked]` instructions, whose operands say for themselves what they are.

use std::rc::Rc;

use ptx_isa::{Effects, Kind, Role, Slot, Source, Type};

use super::Checker;
use super::fit::Fitter;
use super::instruction::Fitted;
use super::resolve::{Item, ItemKind};
use super::value::decorated;
use crate::block::{Argument, Value};
use crate::error::{Result, bail};
use crate::syntax::Number;

impl Checker {
    pub(super) fn unchecked(&mut self, mnemonic: &Rc<str>, items: &[Item]) -> Fitted {
        let arguments = self.fit_each(mnemonic, items, |fitter, _, item| fitter.unchecked_argument(item))?;
        let writes_carry = mnemonic.split('.').any(|word| word == "cc");
        let effects = Effects {
            convergent: true,
            volatile: true,
            reads_memory: true,
            writes_memory: true,
            writes_carry,
            uses_stack: true,
            ..Effects::default()
        };
        Ok((Rc::clone(mnemonic), effects, arguments))
    }
}

impl Fitter<'_> {
    fn unchecked_argument(&mut self, item: &Item) -> Result<Argument> {
        Ok(match &item.kind {
            ItemKind::Label(label) => Argument::Label(*label),
            ItemKind::Vector(items) => {
                Argument::Vector(items.iter().map(|item| self.unchecked_value(item)).collect::<Result<_>>()?)
            }
            ItemKind::Pair(pair) => {
                Argument::Pair(Box::new([self.unchecked_argument(&pair[0])?, self.unchecked_argument(&pair[1])?]))
            }
            ItemKind::Address { base, offset, rest, unified } => Argument::Address {
                base: self.unchecked_value(base)?,
                offset: self.offset(offset.as_deref(), true)?,
                unified: unified.is_some(),
                rest: rest.iter().map(|item| self.unchecked_argument(item)).collect::<Result<_>>()?,
            },
            _ => Argument::Value(self.unchecked_value(item)?),
        })
    }

    fn unchecked_value(&mut self, item: &Item) -> Result<Value> {
        let any_integer = Slot::new(Type { name: "s64", bits: 64, kind: Kind::Signed });
        match &item.kind {
            ItemKind::Sink => Ok(Value::Sink),
            ItemKind::Number(Number::Single(bits)) => Ok(Value::Single(*bits)),
            ItemKind::Number(Number::Double(bits)) => Ok(Value::Double(*bits)),
            ItemKind::Number(Number::Decimal(_, value)) => Ok(Value::Double(value.to_bits())),
            ItemKind::Number(Number::Integer(_)) => self.value(item, &any_integer, Role::In),
            ItemKind::Marked { role, item, ty } => {
                let source = if *role == Role::In { Source::Any } else { Source::Register };
                self.value(item, &Slot { source, ..Slot::new(*ty) }, *role)
            }
            ItemKind::Registers { registers, sign, selector } if registers.len.is_none() => {
                let access =
                    self.checker.block.add_access(registers.first, None, registers.ty, Role::InOut, item.range);
                self.checker.block.accesses[access].is_guess = true;
                Ok(decorated(access, sign, selector))
            }
            ItemKind::Special(name, _) if is_compilers_register(name) => {
                bail!(item.range, "`{name}` could be one of the compiler's registers; declare it with `.reg`")
            }
            ItemKind::Special(name, _) => Ok(Value::Special(name.clone())),
            ItemKind::Rust(rust) if rust.expression.expr.is_const_block() => self.value(item, &any_integer, Role::In),
            ItemKind::Rust(_) => {
                bail!(
                    item.range,
                    "nothing is known about an `#[unchecked]` instruction; write `in(x: u32)`, `out(x: u32)` or `inout(x: u32)`"
                )
            }
            _ => bail!(item.range, "expected one value here"),
        }
    }
}

/// Whether an undeclared name could capture a register of LLVM's, or of ours.
fn is_compilers_register(name: &str) -> bool {
    let stem = name
        .split_once('.')
        .map_or(name, |(register, _)| register)
        .trim_end_matches(|last: char| last.is_ascii_digit());
    ["%r", "%rs", "%rd", "%rq", "%f", "%fd", "%h", "%hh", "%p", "%SP", "%SPL"].contains(&stem)
        || stem.starts_with("%ptx")
}
