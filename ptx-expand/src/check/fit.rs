//! Fits resolved operands to the shapes that a form has: vectors, addresses, pairs and labels.

use ptx_isa::{Kind, Operand, Role, Shape, Slot, Source, Space, Type, Values, nearest};

use super::instruction::lookup;
use super::resolve::{Item, ItemKind};
use super::scope::Registers;
use super::value::takes_sign;
use super::{Checker, literal};
use crate::RustSlot;
use crate::block::{Argument, Position, Value};
use crate::error::{Error, Result, bail};
use crate::syntax::Number;

/// How unlikely it is that `items` were meant for `operands`. Forms are tried from the least on.
pub(super) fn misfit(items: &[Item], operands: &[Operand]) -> usize {
    items.iter().zip(operands).map(|(item, operand)| misfit_of_one(item, operand)).sum()
}

fn misfit_of_one(item: &Item, operand: &Operand) -> usize {
    const MISSHAPEN: usize = 100;
    match (&item.kind, &operand.shape) {
        (ItemKind::Vector(items), Shape::Vector { len, .. }) => 10 * usize::from(items.len() != *len),
        (ItemKind::Registers { registers: Registers { len: Some(given), .. }, .. }, Shape::Vector { len, .. }) => {
            10 * usize::from(given != len)
        }
        (ItemKind::Address { rest: given, .. }, Shape::Address { rest, .. }) if given.len() == rest.len() => {
            misfit(given, rest)
        }
        (ItemKind::Pair(given), Shape::Pair(pair)) => misfit(&**given, &**pair),
        (ItemKind::Sink, Shape::Sink) => 0,
        (ItemKind::Vector(_) | ItemKind::Address { .. } | ItemKind::Pair(_), _) => MISSHAPEN,
        (_, Shape::Address { .. } | Shape::Pair(_) | Shape::Sink) => MISSHAPEN,
        (ItemKind::Rust(rust), Shape::Scalar(slot)) => {
            let sign_is_rusts = rust.expression.expr.sign.is_some_and(|(sign, _)| !takes_sign(slot, Role::In, sign));
            usize::from(!rust.expression.expr.is_const_block() && (slot.source == Source::Constant || sign_is_rusts))
        }
        (ItemKind::Registers { registers, .. }, Shape::Scalar(slot)) => usize::from(!slot.takes_register(registers.ty)),
        (_, Shape::Vector { bare: false, .. }) => 2,
        _ => 0,
    }
}

pub(super) struct Fitter<'a> {
    pub checker: &'a mut Checker,
    pub position: Position,
}

impl Fitter<'_> {
    pub fn argument(&mut self, item: &Item, operand: &Operand) -> Result<Argument> {
        let (position, role) = (&self.position, operand.role);
        match (&item.kind, &operand.shape) {
            (ItemKind::Pair(given), Shape::Pair(pair)) => {
                if given.iter().all(|item| matches!(item.kind, ItemKind::Sink)) {
                    bail!(item.range, "{position} must keep one of its results");
                }
                Ok(Argument::Pair(Box::new([self.argument(&given[0], &pair[0])?, self.argument(&given[1], &pair[1])?])))
            }
            (_, Shape::Pair(pair)) => {
                bail!(item.range, "{position} is a pair of results, written `{}|{}`", pair[0].name, pair[1].name)
            }
            (ItemKind::Vector(items), Shape::Vector { slot, bare: true, .. }) if items.len() == 1 => {
                self.value(&items[0], &Slot { sink: false, ..slot.clone() }, role).map(Argument::Value)
            }
            (_, Shape::Scalar(slot) | Shape::Vector { slot, bare: true, .. }) => {
                self.value(item, slot, role).map(Argument::Value)
            }
            (_, Shape::Vector { slot, leading, len, .. }) => self.vector(item, leading, slot, *len, role),
            (ItemKind::Address { base, offset, rest: given, unified }, Shape::Address { space, rest }) => {
                if given.len() != rest.len() {
                    bail!(item.range, "{position} is written `{operand}`");
                }
                let base = self.address_base(base, *space, role)?;
                let offset =
                    self.offset(offset.as_deref(), rest.is_empty() && !matches!(space, Space::Handle | Space::Fabric))?;
                let inner = |(item, operand): (&Item, &Operand)| match (self.argument(item, operand)?, &operand.shape) {
                    // Inside brackets, ptxas takes a vector of one immediate only in braces.
                    (Argument::Value(value), Shape::Vector { .. }) => Ok(Argument::Vector(vec![value])),
                    (other, _) => Ok(other),
                };
                let rest = given.iter().zip(rest).map(inner).collect::<Result<_>>()?;
                Ok(Argument::Address { base, offset, rest, unified: unified.is_some() })
            }
            (_, Shape::Address { .. }) => {
                bail!(item.range, "{position} is an address, written in brackets: `{operand}`")
            }
            (ItemKind::Label(label), Shape::Label) => Ok(Argument::Label(*label)),
            (_, Shape::Label) => Err(self.unknown_label(item)),
            (ItemKind::Sink, Shape::Sink) => Ok(Argument::Value(Value::Sink)),
            (_, Shape::Sink) => bail!(item.range, "{position} gives no result here; write `_`"),
        }
    }

    fn unknown_label(&self, item: &Item) -> Error {
        let name = match &item.kind {
            ItemKind::Rust(rust) if rust.path.steps.is_empty() => {
                rust.expression.expr.place.name().map(|name| &name.text)
            }
            ItemKind::Special(name, _) => Some(name),
            _ => None,
        };
        let message = match name.map(|name| (name, nearest(name, &self.checker.scopes.labels()))) {
            Some((name, Some(guess))) => format!("unknown label `{name}`; did you mean `{guess}`?"),
            Some((name, None)) => {
                format!("unknown label `{name}`; write `{name}:` in this block, in this scope or one around it")
            }
            None => format!("{} must be a label", self.position),
        };
        Error::new(item.range, message)
    }

    fn vector(&mut self, item: &Item, leading: &[Slot], slot: &Slot, len: usize, role: Role) -> Result<Argument> {
        let position = self.position.clone();
        let needs = |given: usize| match given == len {
            true => Ok(()),
            false => {
                bail!(item.range, "{position} needs {len} element{}, not {given}", if len == 1 { "" } else { "s" })
            }
        };
        let whole = |access| Argument::Vector((0..len).map(|element| Value::register(access, element)).collect());
        match &item.kind {
            ItemKind::Vector(items) => {
                needs(items.len())?;
                if items.iter().all(|item| matches!(item.kind, ItemKind::Sink)) {
                    bail!(item.range, "{position} must keep one of its elements");
                }
                let slots = leading.iter().chain(std::iter::repeat(slot));
                let has_register = items.iter().any(|item| !matches!(item.kind, ItemKind::Number(_)));
                let element = |(item, slot): (&Item, &Slot)| match item.kind {
                    ItemKind::Number(Number::Integer(0)) if slot.padded && has_register => Ok(Value::Integer(0)),
                    _ => self.value(item, slot, role),
                };
                let values = items.iter().zip(slots).map(element).collect::<Result<_>>()?;
                same_register_types(&items[leading.len()..]).map(|()| Argument::Vector(values))
            }
            _ if leading.iter().any(|other| other.ty != slot.ty) => {
                bail!(item.range, "{position} is a vector of {len} whose types differ; list its elements in braces")
            }
            ItemKind::Registers { registers: registers @ Registers { len: Some(given), .. }, sign: None, .. } => {
                needs(*given)?;
                self.declared(*registers, slot, role, item.range).map(whole)
            }
            ItemKind::Rust(rust) if slot.source != Source::Constant => {
                let slot = RustSlot { len: Some(len), ..RustSlot::value(slot) };
                self.rust(rust, slot, role, rust.expression.signed, false).map(whole)
            }
            ItemKind::Special(name, ranges) if slot.special => {
                let forms = lookup(name, ranges, item.range)?;
                let fits = |shape: &Shape| matches!(shape, Shape::Vector { slot: own, len: own_len, .. } if *own_len == len && slot.takes_register(own.ty));
                match forms.iter().any(|form| fits(&form.operands[0].shape)) {
                    true => Ok(Argument::Value(Value::Special(name.clone()))),
                    false => bail!(item.range, "{position} is a vector of {len} `.{}`, and `{name}` is not", slot.ty),
                }
            }
            _ => bail!(item.range, "{position} is a vector of {len}; list its elements in braces, or pass an array"),
        }
    }

    fn address_base(&mut self, item: &Item, space: Space, role: Role) -> Result<Value> {
        let (position, slot) = (&self.position, RustSlot::address(space, role));
        let access = match &item.kind {
            ItemKind::Rust(rust) => self.rust(rust, slot, Role::In, rust.expression.signed, false)?,
            ItemKind::Registers {
                registers: registers @ Registers { len: None, ty, .. },
                sign: None,
                selector: None,
            } => {
                // In a state space with a small window, either width can hold an address.
                let either_width = matches!(space, Space::Shared | Space::Local | Space::Const | Space::Param);
                let fits = ty.bits == space.address_bits() || (either_width && matches!(ty.bits, 32 | 64));
                if !fits || !(ty.is_integer() || ty.kind == Kind::Bits) {
                    bail!(
                        item.range,
                        "{position} is {}, but this register is `.{ty}`; declare it `.b{}`",
                        slot.description(),
                        space.address_bits()
                    );
                }
                self.checker.block.add_access(registers.first, None, *ty, Role::In, item.range)
            }
            ItemKind::Number(number) if space == Space::Local => {
                return literal::fit(*number, &Slot::new(slot.ty), position, item.range);
            }
            _ => bail!(item.range, "{position} is {}, which must be in a variable or a register", slot.description()),
        };
        Ok(Value::register(access, 0))
    }

    pub fn offset(&mut self, item: Option<&Item>, is_allowed: bool) -> Result<Value> {
        let Some(item) = item else { return Ok(Value::Integer(0)) };
        let legal = Values(vec![(i32::MIN.into(), i32::MAX.into(), 1)]);
        match &item.kind {
            ItemKind::Number(Number::Integer(0)) => Ok(Value::Integer(0)),
            _ if !is_allowed => bail!(item.range, "{} takes no offset", self.position),
            ItemKind::Number(Number::Integer(value)) if legal.contains(*value) => Ok(Value::Integer(*value)),
            // The `-` is the address's own, so the constant may be unsigned.
            ItemKind::Rust(rust) => {
                let (bytes, ty) = (&rust.expression, Type { name: "s32", bits: 32, kind: Kind::Signed });
                self.constant(&bytes.prefix(0), bytes.signed, legal, ty)
            }
            _ => bail!(item.range, "this offset is out of range: it must be {legal}"),
        }
    }
}

/// PTX wants the declared registers of one vector to be alike.
fn same_register_types(items: &[Item]) -> Result<()> {
    let mut common: Option<Type> = None;
    for item in items {
        let ItemKind::Registers { registers: Registers { ty, .. }, .. } = item.kind else { continue };
        if let Some(other) = common.filter(|other| !Slot::new(*other).takes_register(ty)) {
            bail!(
                item.range,
                "the registers of a vector must be alike, but this one is `.{ty}` and an earlier one `.{other}`"
            );
        }
        common = common.filter(|other| other.kind != Kind::Bits).or(Some(ty));
    }
    Ok(())
}
