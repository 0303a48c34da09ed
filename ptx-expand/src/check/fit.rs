//! Fits resolved operands to the operands of a form.

use std::rc::Rc;

use proc_macro2::Span;
use ptx_isa::{Kind, Operand, Role, Shape, Slot, Source, Space, Type, Values, nearest, one_of};

use super::bind::RustUse;
use super::instruction::lookup;
use super::resolve::{Item, ItemKind, RustItem};
use super::scope::Registers;
use super::{Checker, literal};
use crate::RustSlot;
use crate::block::{Access, Argument, Constant, Position, Value};
use crate::error::{Error, Range, Result, bail};
use crate::syntax::{Root, Sign, Step};

/// How unlikely it is that `item` was meant for `operand`. Forms are tried from the least strained on.
pub(super) fn strain(item: &Item, operand: &Operand) -> usize {
    const MISSHAPEN: usize = 100;
    match (&item.kind, &operand.shape) {
        (ItemKind::Vector(items), Shape::Vector { len, .. }) => 10 * usize::from(items.len() != *len),
        (ItemKind::Registers { registers: Registers { len: Some(given), .. }, .. }, Shape::Vector { len, .. }) => {
            10 * usize::from(given != len)
        }
        (ItemKind::Address { rest: given, .. }, Shape::Address { rest, .. }) if given.len() == rest.len() => {
            given.iter().zip(rest).map(|(item, operand)| strain(item, operand)).sum()
        }
        (ItemKind::Pair(given), Shape::Pair(pair)) => strain(&given[0], &pair[0]) + strain(&given[1], &pair[1]),
        (ItemKind::Sink, Shape::Sink) => 0,
        (ItemKind::Vector(_) | ItemKind::Address { .. } | ItemKind::Pair(_), _) => MISSHAPEN,
        (_, Shape::Address { .. } | Shape::Pair(_) | Shape::Sink) => MISSHAPEN,
        (ItemKind::Rust(rust), Shape::Scalar(slot)) => {
            let sign_is_rusts = rust.expression.term.sign.is_some_and(|(sign, _)| !takes_sign(slot, Role::In, sign));
            usize::from(slot.source == Source::Constant || sign_is_rusts)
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
            (ItemKind::Address { base, offset, negative, rest: given }, Shape::Address { space, rest }) => {
                if given.len() != rest.len() {
                    bail!(item.range, "{position} is written `{operand}`");
                }
                let base = self.address_base(base, *space, role)?;
                let offset = self.offset(offset, *negative, rest.is_empty() && *space != Space::Handle)?;
                // Inside brackets, ptxas takes a lone immediate only in braces.
                let braced = |argument| match argument {
                    Argument::Value(value) => Argument::Vector(vec![value]),
                    other => other,
                };
                let rest = given.iter().zip(rest).map(|(item, operand)| self.argument(item, operand).map(braced));
                let rest = rest.collect::<Result<_>>()?;
                Ok(Argument::Address { base, offset, rest })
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
                rust.expression.term.place.name().map(|name| &name.text)
            }
            ItemKind::Special(words, _) => words.first(),
            _ => None,
        };
        let message = match name.map(|name| (name, nearest(name, self.checker.scopes.labels()))) {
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
        let whole = |access: usize| {
            Argument::Vector(
                (0..len).map(|element| Value::Register { access, element, sign: None, selector: None }).collect(),
            )
        };
        match &item.kind {
            ItemKind::Vector(items) => {
                needs(items.len())?;
                if items.iter().all(|item| matches!(item.kind, ItemKind::Sink)) {
                    bail!(item.range, "{position} must keep one of its elements");
                }
                let slots = leading.iter().chain(std::iter::repeat(slot));
                let values =
                    items.iter().zip(slots).map(|(item, slot)| self.value(item, slot, role)).collect::<Result<_>>()?;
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
            ItemKind::Special(words, ranges) if slot.special => {
                let forms = lookup(&words.join("."), ranges, item.range)?;
                let fits = |shape: &Shape| matches!(shape, Shape::Vector { slot: own, len: own_len, .. } if *own_len == len && slot.takes_register(own.ty));
                match forms.iter().any(|form| fits(&form.operands[0].shape)) {
                    true => Ok(Argument::Value(Value::Special(words.join(".")))),
                    false => bail!(
                        item.range,
                        "{position} is a vector of {len} `.{}`, and `{}` is not",
                        slot.ty,
                        words.join(".")
                    ),
                }
            }
            _ => bail!(item.range, "{position} is a vector of {len}; list its elements in braces, or pass an array"),
        }
    }

    pub fn value(&mut self, item: &Item, slot: &Slot, role: Role) -> Result<Value> {
        let (position, range) = (&self.position, item.range);
        match &item.kind {
            ItemKind::Sink if slot.sink => Ok(Value::Sink),
            ItemKind::Sink if role == Role::In => bail!(range, "{position} is read, so it can't be `_`"),
            ItemKind::Sink => bail!(range, "{position} can't be discarded; give it a register"),
            ItemKind::Number(_) | ItemKind::Special(..) if role != Role::In => {
                bail!(range, "{position} is written, so it must be a variable or a declared register")
            }
            ItemKind::Number(_) if slot.source == Source::Register => {
                bail!(range, "{position} takes a register, not a literal; pass a Rust value")
            }
            ItemKind::Number(number) => literal::fit(*number, slot, position, range),
            ItemKind::Registers { registers: Registers { len: Some(len), .. }, .. } => {
                bail!(range, "{position} is one value, and this is {len} registers; pick one with an index")
            }
            ItemKind::Registers { registers, sign, selector } => {
                if let Some((sign, span)) = sign.filter(|(sign, _)| !takes_sign(slot, role, *sign)) {
                    return Err(self.misplaced_sign(sign, span, "use an instruction"));
                }
                if let Some((selector, span)) =
                    selector.as_ref().filter(|(selector, _)| !slot.selectors.contains(selector))
                {
                    match slot.selectors.as_slice() {
                        [] => bail!(*span, "{position} takes no selector; remove `.{selector}`"),
                        legal => bail!(
                            *span,
                            "{position} has no selector `.{selector}`; expected {}",
                            one_of(legal.iter().map(|word| format!("`.{word}`")))
                        ),
                    }
                }
                let access = self.declared(*registers, slot, role, range)?;
                Ok(Value::Register {
                    access,
                    element: 0,
                    sign: sign.map(|sign| sign.0),
                    selector: selector.clone().map(|selector| selector.0),
                })
            }
            ItemKind::Special(words, ranges) => self.special(words, ranges, slot, range),
            ItemKind::Rust(rust) => self.rust_value(rust, slot, role),
            ItemKind::Label(_) => bail!(range, "{position} is a value, and this is a label"),
            ItemKind::Vector(_) => bail!(range, "{position} is one value, not a vector; write it without braces"),
            ItemKind::Address { .. } => bail!(
                range,
                "{position} is a value, not an address; remove the brackets, or put a Rust array in parentheses"
            ),
            ItemKind::Pair(_) => bail!(range, "{position} is one value, not a pair; a Rust `|` goes in parentheses"),
            ItemKind::Marked { .. } => {
                bail!(range, "only an `#[unchecked]` instruction needs directions and types; write just the value")
            }
        }
    }

    fn misplaced_sign(&self, sign: Sign, span: Span, advice: &str) -> Error {
        Error::new(
            span,
            match sign {
                Sign::Not => {
                    format!("`!` negates only a predicate that is read, and {} is not one; {advice}", self.position)
                }
                Sign::Minus => format!("{} can't be negated in place; {advice}", self.position),
            },
        )
    }

    fn special(&self, words: &[String], ranges: &[Range], slot: &Slot, range: Range) -> Result<Value> {
        let (name, position) = (words.join("."), &self.position);
        let forms = lookup(&name, ranges, range)?;
        let types: Vec<Type> = forms
            .iter()
            .filter_map(|form| if let Shape::Scalar(own) = &form.operands[0].shape { Some(own.ty) } else { None })
            .collect();
        match types.first() {
            None => bail!(range, "`{name}` is a vector; pick a component, as in `{name}.x`"),
            Some(ty) if !slot.special => {
                bail!(range, "{position} can't be a special register; read it first, with `mov.{ty} t, {name};`")
            }
            Some(_) if types.iter().any(|ty| slot.takes_register(*ty)) => Ok(Value::Special(name)),
            Some(ty) => bail!(range, "{position} is `.{}`, but `{name}` is `.{ty}`", slot.ty),
        }
    }

    fn declared(&mut self, registers: Registers, slot: &Slot, role: Role, range: Range) -> Result<usize> {
        let position = &self.position;
        if slot.source == Source::Constant {
            bail!(range, "{position} must be a constant, not a register");
        }
        if !slot.takes_register(registers.ty) {
            let declare = if slot.ty.is_declarable() { slot.ty.name.to_owned() } else { format!("b{}", slot.ty.bits) };
            bail!(
                range,
                "{position} is `.{}`, but this register is `.{}`; declare it `.{declare}`",
                slot.ty,
                registers.ty
            );
        }
        Ok(self.access(registers.first, registers.len, slot.ty, slot.wider, role, range))
    }

    pub fn access(
        &mut self,
        register: usize,
        len: Option<usize>,
        ty: Type,
        wider: bool,
        role: Role,
        range: Range,
    ) -> usize {
        let block = &mut self.checker.block;
        let instruction = block.instructions.len();
        block.accesses.push(Access {
            instruction,
            register,
            len: len.unwrap_or(1),
            role,
            ty,
            wider,
            is_guess: false,
            range,
        });
        block.accesses.len() - 1
    }

    fn rust_value(&mut self, rust: &Rc<RustItem>, slot: &Slot, role: Role) -> Result<Value> {
        let term = &rust.expression.term;
        let is_const_block = matches!(term.place.root, Root::Constant(_)) && term.place.steps.is_empty();
        let is_immediate = slot.source == Source::Constant
            || (is_const_block && slot.source == Source::Any && slot.ty != Type::PREDICATE);
        // An `asm!` constant is an integer. Any other goes in a register, and ptxas folds the move.
        if let Some(legal) = slot.integers().filter(|_| is_immediate && slot.ty.bits <= 64) {
            return Ok(self.constant(rust, false, legal, slot.ty));
        }
        if slot.source == Source::Constant {
            bail!(term.range, "{} must be a literal", self.position);
        }
        let sign = term.sign.filter(|(sign, _)| takes_sign(slot, role, *sign));
        if let (None, Some((Sign::Not, span))) = (sign, term.sign) {
            return Err(self.misplaced_sign(Sign::Not, span, "for Rust's `!`, put the operand in parentheses"));
        }
        let selector = match term.place.steps.last() {
            Some(Step::Field(field)) if sign.is_some() == term.sign.is_some() => {
                slot.selectors.iter().find(|selector| **selector == field.to_string())
            }
            _ => None,
        };
        let access =
            self.rust(rust, RustSlot::value(slot), role, sign.is_none() && term.sign.is_some(), selector.is_some())?;
        Ok(Value::Register { access, element: 0, sign: sign.map(|sign| sign.0), selector: selector.cloned() })
    }

    pub fn constant(&mut self, rust: &RustItem, negative: bool, legal: Values, ty: Type) -> Value {
        let constants = &mut self.checker.block.constants;
        constants.push(Constant {
            expression: rust.expression.clone(),
            negative,
            legal,
            ty,
            position: self.position.clone(),
        });
        Value::Constant(constants.len() - 1)
    }

    /// Records a use of a Rust operand, which gets its register when the whole block is known.
    fn rust(
        &mut self,
        rust: &Rc<RustItem>,
        slot: RustSlot,
        role: Role,
        signed: bool,
        has_selector: bool,
    ) -> Result<usize> {
        let mut expression = rust.expression.clone();
        (expression.signed, expression.steps) = (signed, expression.steps - usize::from(has_selector));
        if role != Role::In && !expression.is_place() {
            bail!(
                expression.term.range,
                "{} is written, so it must be a place such as `x`, `v.x`, `a[3]` or `*p`",
                self.position
            );
        }
        let access = self.access(0, slot.len, slot.ty, slot.wider, role, expression.term.range);
        self.checker.rust_uses.push(RustUse {
            access,
            expression,
            item: Rc::clone(rust),
            slot,
            position: self.position.clone(),
        });
        Ok(access)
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
                self.access(registers.first, None, *ty, false, Role::In, item.range)
            }
            ItemKind::Number(number) if space == Space::Local => {
                return literal::fit(*number, &Slot::new(slot.ty), position, item.range);
            }
            _ => bail!(item.range, "{position} is {}, which must be in a variable or a register", slot.description()),
        };
        Ok(Value::Register { access, element: 0, sign: None, selector: None })
    }

    pub fn offset(&mut self, item: &Item, negative: bool, is_allowed: bool) -> Result<Value> {
        let legal = Values(vec![(i32::MIN.into(), i32::MAX.into(), 1)]);
        match &item.kind {
            ItemKind::Number(crate::syntax::Number::Integer(0)) => Ok(Value::Integer(0)),
            _ if !is_allowed => bail!(item.range, "{} takes no offset", self.position),
            ItemKind::Number(crate::syntax::Number::Integer(value)) if legal.contains(*value) => {
                Ok(Value::Integer(*value))
            }
            ItemKind::Rust(rust) => {
                Ok(self.constant(rust, negative, legal, Type { name: "s32", bits: 32, kind: Kind::Signed }))
            }
            _ => bail!(item.range, "this offset is out of range: it must be {legal}"),
        }
    }
}

fn takes_sign(slot: &Slot, role: Role, sign: Sign) -> bool {
    role == Role::In && if sign == Sign::Not { slot.ty == Type::PREDICATE } else { slot.negatable }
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
