//! Fits one value to a slot: a register, a special register, a Rust operand or a constant.

use std::rc::Rc;

use proc_macro2::Span;
use ptx_isa::{Kind, Role, Shape, Slot, Source, Type, Values, one_of};

use super::bind::{RustUse, too_many_operands};
use super::fit::Fitter;
use super::instruction::lookup;
use super::literal;
use super::resolve::{Item, ItemKind, RustItem};
use super::scope::Registers;
use crate::RustSlot;
use crate::block::{Constant, Expression, Value};
use crate::error::{Error, Range, Result, bail};
use crate::limits;
use crate::syntax::{IntegerType, Number, OperandExpr, Root, Sign, Step};

impl Fitter<'_> {
    pub fn value(&mut self, item: &Item, slot: &Slot, role: Role) -> Result<Value> {
        let (position, range) = (&self.position, item.range);
        match &item.kind {
            ItemKind::Sink if slot.sink => Ok(Value::Sink),
            ItemKind::Sink if role == Role::In => bail!(range, "{position} is read, so it can't be `_`"),
            ItemKind::Sink => bail!(range, "{position} can't be discarded; give it a register"),
            ItemKind::Special(name, ranges) if role != Role::In => {
                lookup(name, ranges, range)?;
                bail!(range, "{position} is written, but a special register can only be read")
            }
            ItemKind::Number(_) if role != Role::In => {
                bail!(range, "{position} is written, so it must be a variable or a declared register")
            }
            ItemKind::Number(exact) => {
                let typed = item.folded_from.as_ref().and_then(|expr| self.fold_in_slot(expr, slot));
                literal::fit(typed.map_or(*exact, Number::Integer), slot, &self.position, range)
            }
            ItemKind::Registers { registers: Registers { len: Some(len), .. }, .. } => {
                bail!(range, "{position} is one value, and this is {len} registers; pick one with an index")
            }
            ItemKind::Registers { registers, sign, selector } => {
                if let Some((sign, span)) = sign.filter(|(sign, _)| !takes_sign(slot, role, *sign)) {
                    return Err(self.misplaced_sign(sign, span, "use an instruction"));
                }
                if let Some((selector, span)) = selector.as_ref().filter(|(word, _)| !slot.selectors.contains(word)) {
                    if slot.selectors.is_empty() {
                        bail!(*span, "{position} takes no selector; remove `.{selector}`");
                    }
                    let legal = one_of(slot.selectors.iter().map(|word| format!("`.{word}`")));
                    bail!(*span, "{position} has no selector `.{selector}`; expected {legal}");
                }
                self.declared(*registers, slot, role, range).map(|access| decorated(access, sign, selector))
            }
            ItemKind::Special(name, ranges) => self.special(name, ranges, slot, range),
            ItemKind::Rust(rust) => self.rust_value(rust, slot, role),
            ItemKind::Label(_) => bail!(range, "{position} is a value, and this is a label"),
            ItemKind::Vector(items) if matches!(items[..], [] | [Item { kind: ItemKind::Number(_), .. }]) => {
                bail!(
                    range,
                    "{position} is one value, and `ptx!` has no placeholders; write the Rust variable itself here"
                )
            }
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

    /// What Rust makes of arithmetic when the slot gives its type. Where Rust would refuse it, as it does `(0 - 1)` for
    /// a `u32`, the exact value stands.
    fn fold_in_slot(&mut self, expr: &OperandExpr, slot: &Slot) -> Option<i128> {
        let (Root::Value(value) | Root::Constant(value), []) = (&expr.place.root, &expr.place.steps[..]) else {
            return None;
        };
        let own =
            (slot.ty.bits >= 8).then_some(IntegerType { signed: slot.ty.kind == Kind::Signed, bits: slot.ty.bits });
        let mut fold =
            |ty| value.arithmetic.fold(ty, expr.range, &mut |name| self.checker.scopes.loop_value(name)).ok();
        let folded = fold(own).or_else(|| fold(None))?.known()?;
        match expr.sign {
            None => Some(folded),
            Some((sign, _)) => folded.checked_neg().filter(|_| sign == Sign::Minus),
        }
    }

    fn misplaced_sign(&self, sign: Sign, span: Span, advice: &str) -> Error {
        let problem = match sign {
            Sign::Not => format!("`!` negates only a predicate that is read, and {} is not one", self.position),
            Sign::Minus => format!("{} can't be negated in place", self.position),
        };
        Error::new(span, format!("{problem}; {advice}"))
    }

    fn special(&self, name: &str, ranges: &[Range], slot: &Slot, range: Range) -> Result<Value> {
        let position = &self.position;
        let forms = lookup(name, ranges, range)?;
        let types: Vec<Type> = forms
            .iter()
            .filter_map(|form| if let Shape::Scalar(own) = &form.operands[0].shape { Some(own.ty) } else { None })
            .collect();
        match types.first() {
            None => bail!(range, "`{name}` is a vector; pick a component, as in `{name}.x`"),
            Some(ty) if !slot.special => {
                bail!(range, "{position} can't be a special register; read it first, with `mov.{ty} t, {name};`")
            }
            Some(_) if types.iter().any(|ty| slot.takes_register(*ty)) => Ok(Value::Special(name.into())),
            Some(ty) => bail!(range, "{position} is `.{}`, but `{name}` is `.{ty}`", slot.ty),
        }
    }

    pub fn declared(&mut self, registers: Registers, slot: &Slot, role: Role, range: Range) -> Result<usize> {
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
        let block = &mut self.checker.block;
        let access = block.add_access(registers.first, registers.len, slot.ty, role, range);
        block.accesses[access].wider = slot.wider;
        Ok(access)
    }

    fn rust_value(&mut self, rust: &Rc<RustItem>, slot: &Slot, role: Role) -> Result<Value> {
        let expr = &rust.expression.expr;
        // A predicate that the manual also gives as a number, such as `wgmma`'s scale-d, may be a constant of any type.
        let is_constant = match slot.ty == Type::PREDICATE {
            true => slot.values.is_some() && expr.sign.is_none() && (expr.is_const_block() || expr.is_item()),
            false => expr.is_const_block(),
        };
        let is_immediate = slot.source == Source::Constant || (is_constant && slot.source == Source::Any);
        // An `asm!` constant is an integer. Any other goes in a register, and ptxas folds the move.
        if let Some(legal) = slot.integers().filter(|_| is_immediate && role == Role::In && slot.ty.bits <= 64) {
            return match self.fold_in_slot(expr, slot) {
                Some(value) => literal::fit(Number::Integer(value), slot, &self.position, expr.range),
                None => self.constant(&rust.expression, false, legal, slot.ty),
            };
        }
        if slot.source == Source::Constant {
            bail!(expr.range, "{} must be a literal", self.position);
        }
        let sign = expr.sign.filter(|(sign, _)| takes_sign(slot, role, *sign));
        if let (None, Some((Sign::Not, span))) = (sign, expr.sign) {
            return Err(self.misplaced_sign(Sign::Not, span, "for Rust's `!`, put the operand in parentheses"));
        }
        let selector = match expr.place.steps.last() {
            Some(Step::Field(_, field)) if sign.is_some() == expr.sign.is_some() => {
                slot.selectors.iter().find(|selector| *selector == field)
            }
            _ => None,
        };
        let access =
            self.rust(rust, RustSlot::value(slot), role, sign.is_none() && expr.sign.is_some(), selector.is_some())?;
        Ok(Value::Register { access, element: 0, sign: sign.map(|sign| sign.0), selector: selector.cloned() })
    }

    pub fn constant(&mut self, expression: &Expression, negative: bool, legal: Values, ty: Type) -> Result<Value> {
        let constants = &mut self.checker.block.constants;
        // Each one costs rustc two evaluations, so the rounds of a loop share those that they can.
        let is_same = |known: &Constant| {
            let mut rounds = known.expression.loop_values.iter().zip(&expression.loop_values);
            Rc::ptr_eq(&known.expression.expr, &expression.expr)
                && rounds.all(|(known, own)| known.1 == own.1)
                && (known.ty, &known.legal) == (ty, &legal)
        };
        let index = constants.iter().position(is_same).unwrap_or(constants.len());
        if index == limits::OPERANDS {
            self.checker.incomplete = true;
            return Err(too_many_operands(expression.expr.range));
        }
        if index == constants.len() {
            let (expression, position) = (expression.clone(), self.position.clone());
            constants.push(Constant { expression, negative, legal, ty, position });
        }
        Ok(Value::Constant(index))
    }

    /// Records a use of a Rust operand, which gets its register when the whole block is known.
    pub fn rust(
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
                expression.expr.range,
                "{} is written, so it must be a place such as `x`, `v.x`, `a[3]` or `*p`",
                self.position
            );
        }
        let access = self.checker.block.add_access(0, slot.len, slot.ty, role, expression.expr.range);
        self.checker.block.accesses[access].wider = slot.wider;
        let (item, position) = (Rc::clone(rust), self.position.clone());
        self.checker.rust_uses.push(RustUse { access, expression, item, slot, position });
        Ok(access)
    }
}

/// A declared register as it was written.
pub(super) fn decorated(access: usize, sign: &Option<(Sign, Span)>, selector: &Option<(String, Span)>) -> Value {
    Value::Register { access, element: 0, sign: sign.map(|it| it.0), selector: selector.clone().map(|it| it.0) }
}

/// Whether the sign is PTX's own in this slot.
pub(super) fn takes_sign(slot: &Slot, role: Role, sign: Sign) -> bool {
    role == Role::In && if sign == Sign::Not { slot.ty == Type::PREDICATE } else { slot.negatable }
}
