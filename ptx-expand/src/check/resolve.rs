//! Works out what each operand's names refer to, before the instruction is considered.

use std::rc::Rc;

use itertools::Itertools;
use proc_macro2::{Ident, Span};
use ptx_isa::{Role, Type};
use syn::spanned::Spanned;

use super::Checker;
use super::path::{Key, Path};
use super::scope::{Meaning, Registers};
use crate::block::Expression;
use crate::error::{Range, Result, bail};
use crate::syntax::{Element, Name, Number, Operand, OperandExpr, OperandKind, Root, Sign, Step};

/// An operand whose names are resolved, and whose loops are unrolled.
pub(super) struct Item {
    pub kind: ItemKind,
    pub range: Range,
    /// The arithmetic that a number came from. Its slot may yet give it a type.
    pub folded_from: Option<Rc<OperandExpr>>,
}

pub(super) enum ItemKind {
    Sink,
    Number(Number),
    Registers {
        registers: Registers,
        sign: Option<(Sign, Span)>,
        selector: Option<(String, Span)>,
    },
    Label(usize),
    /// `%tid.x`, and where each of its words stands.
    Special(String, Vec<Range>),
    Rust(Rc<RustItem>),
    Vector(Vec<Item>),
    Address {
        base: Box<Item>,
        offset: Option<Box<Item>>,
        rest: Vec<Item>,
        unified: Option<Span>,
    },
    Pair(Box<[Item; 2]>),
    Marked {
        role: Role,
        item: Box<Item>,
        ty: Type,
    },
}

pub(super) struct RustItem {
    pub expression: Expression,
    pub path: Path,
    /// The Rust places that it reads on the way.
    pub mentions: Vec<RustItem>,
    /// Whether it is such a place, and has its address taken.
    pub is_borrowed: bool,
}

impl Item {
    /// Every item in this one that holds no other.
    pub fn leaves(&self) -> Vec<&Item> {
        match &self.kind {
            ItemKind::Vector(items) => items.iter().flat_map(Item::leaves).collect(),
            ItemKind::Address { base, rest, .. } => [&**base].into_iter().chain(rest).flat_map(Item::leaves).collect(),
            ItemKind::Pair(pair) => pair.iter().flat_map(Item::leaves).collect(),
            ItemKind::Marked { item, .. } => item.leaves(),
            _ => vec![self],
        }
    }
}

impl Checker {
    pub(super) fn resolve(&mut self, operand: &Operand) -> Result<Item> {
        let range = operand.range;
        let kind = match &operand.kind {
            OperandKind::Sink => ItemKind::Sink,
            OperandKind::Value(expr) => return self.resolve_expr(expr),
            OperandKind::Vector(elements) => {
                let mut items = Vec::new();
                self.resolve_elements(elements, &mut items)?;
                ItemKind::Vector(items)
            }
            OperandKind::Address { base, offset, rest, unified } => ItemKind::Address {
                base: Box::new(self.resolve(base)?),
                offset: offset.as_ref().map(|offset| self.resolve_offset(offset)).transpose()?.map(Box::new),
                rest: rest.iter().map(|operand| self.resolve(operand)).try_collect()?,
                unified: *unified,
            },
            OperandKind::Pair(pair) => ItemKind::Pair(Box::new([self.resolve(&pair[0])?, self.resolve(&pair[1])?])),
            OperandKind::Marked { role, expr, ty } => {
                ItemKind::Marked { role: *role, item: Box::new(self.resolve_expr(expr)?), ty: *ty }
            }
        };
        Ok(Item { kind, range, folded_from: None })
    }

    fn resolve_elements(&mut self, elements: &[Element], items: &mut Vec<Item>) -> Result<()> {
        for element in elements {
            match element {
                Element::One(operand) => items.push(self.resolve(operand)?),
                Element::Unrolled(repeated) => {
                    self.unroll(repeated, &mut |checker, body| checker.resolve_elements(body, items))?
                }
            }
        }
        Ok(())
    }

    fn resolve_offset(&mut self, expr: &Rc<OperandExpr>) -> Result<Item> {
        let item = self.resolve_any(expr)?;
        let is_constant = expr.is_const_block() && !matches!(expr.sign, Some((Sign::Not, _)));
        if !is_constant && !matches!(item.kind, ItemKind::Number(Number::Integer(_))) {
            bail!(
                expr.range,
                "an offset is a constant number of bytes; write `[p + const {{ N }}]` for a Rust constant, or \
                 `[p.byte_add(n)]` for a value known only at run time"
            );
        }
        Ok(item)
    }

    pub(super) fn resolve_expr(&mut self, expr: &Rc<OperandExpr>) -> Result<Item> {
        let item = self.resolve_any(expr)?;
        if expr.lacks_parentheses && item.folded_from.is_none() {
            bail!(expr.range, "an operand is one value; put this Rust expression in parentheses");
        }
        Ok(item)
    }

    fn resolve_any(&mut self, expr: &Rc<OperandExpr>) -> Result<Item> {
        let mut folded_from = None;
        let steps = expr.place.steps.as_slice();
        let number = |number: Number| match expr.sign {
            None => Ok(ItemKind::Number(number)),
            Some((Sign::Minus, _)) => Ok(ItemKind::Number(number.negated())),
            Some((Sign::Not, span)) => bail!(span, "`!` negates only a predicate register; write the number itself"),
        };
        let kind = match &expr.place.root {
            Root::Number(value, _) if steps.is_empty() => number(*value)?,
            Root::Name(name) => match self.scopes.lookup(name) {
                Some(Meaning::Registers(registers)) => self.resolve_registers(expr, name, registers)?,
                Some(Meaning::Label(label)) if steps.is_empty() && expr.sign.is_none() => ItemKind::Label(label),
                Some(Meaning::LoopValue(value)) if steps.is_empty() => number(Number::Integer(value))?,
                Some(_) => bail!(expr.range, "`{}` stands alone, with no field, index or sign", name.text),
                None if name.text == "WARP_SZ" && steps.is_empty() => number(Number::Integer(32))?,
                None if name.is_rust() => self.resolve_rust(expr)?,
                None => special_register(expr, name)?,
            },
            Root::Value(value) if steps.is_empty() => match self.scopes.fold(&value.arithmetic, expr.range)?.known() {
                Some(value) => {
                    folded_from = Some(Rc::clone(expr));
                    number(Number::Integer(value))?
                }
                None => self.resolve_rust(expr)?,
            },
            _ => self.resolve_rust(expr)?,
        };
        Ok(Item { kind, range: expr.range, folded_from })
    }

    fn resolve_registers(&mut self, expr: &OperandExpr, name: &Name, mut registers: Registers) -> Result<ItemKind> {
        let mut selector = None;
        for step in &expr.place.steps {
            match (step, registers.len) {
                (Step::Index(brackets, _, index), Some(len)) => {
                    let Some(index) = self.scopes.fold(index, (*brackets).into())?.known() else {
                        bail!(*brackets, "a register's index takes only literals and loop variables");
                    };
                    match usize::try_from(index) {
                        Ok(index) if index < len => registers = registers.element(index),
                        _ => {
                            bail!(*brackets, "index {index} is out of range: `{}` has {len} registers", name.text)
                        }
                    }
                }
                (Step::Field(field, word), Some(len)) if registers.is_vector => {
                    let names = [["x", "r"], ["y", "g"], ["z", "b"], ["w", "a"]];
                    match names[..len].iter().position(|names| names.contains(&word.as_str())) {
                        Some(index) => registers = registers.element(index),
                        None => bail!(field.span(), "`{}` has {len} components, from `.x` on", name.text),
                    }
                }
                (Step::Field(field, word), None) if selector.is_none() => selector = Some((word.clone(), field.span())),
                (Step::Index(brackets, ..), None) => {
                    bail!(*brackets, "`{0}` is one register; declare `{0}<N>` to index it", name.text)
                }
                (Step::Deref(star), _) => bail!(*star, "`{0}` is a register; load from `[{0}]` with `ld`", name.text),
                (Step::Field(field, word), _) => bail!(field.span(), "`{}` has no field `{word}`", name.text),
            }
        }
        Ok(ItemKind::Registers { registers, sign: expr.sign, selector })
    }

    fn resolve_rust(&mut self, expr: &Rc<OperandExpr>) -> Result<ItemKind> {
        let (mut loop_values, mut mentions) = (Vec::new(), Vec::new());
        for mention in &expr.mentions {
            match mention.place.name().and_then(|name| Some((name, self.scopes.lookup(name)?))) {
                Some((name, Meaning::LoopValue(value))) => loop_values.push((name.ident.clone(), value)),
                Some((name, Meaning::Registers(_))) => {
                    bail!(
                        name.range,
                        "`{}` is a register of this block, so a Rust expression can't use it; compute with an instruction",
                        name.text
                    )
                }
                Some((_, Meaning::Label(_))) | None => mentions.push(mention),
            }
        }
        let mut item = self.rust_item(expr, &loop_values)?;
        if let Some(index) = item.expression.indices.iter().flatten().find(|index| usize::try_from(**index).is_err()) {
            bail!(expr.range, "index {index} is out of range");
        }
        item.mentions = mentions.into_iter().map(|mention| self.rust_item(mention, &loop_values)).try_collect()?;
        Ok(ItemKind::Rust(Rc::new(item)))
    }

    fn rust_item(&mut self, expr: &Rc<OperandExpr>, loop_values: &[(Ident, i128)]) -> Result<RustItem> {
        let path = Path::new(&expr.place, expr.range, &mut self.scopes)?;
        let indices = path.steps.iter().map(|key| if let Key::Index(index) = key { index.known() } else { None });
        let expression = Expression {
            expr: Rc::clone(expr),
            signed: expr.sign.is_some(),
            steps: path.steps.len(),
            indices: indices.collect(),
            loop_values: loop_values.to_vec(),
        };
        Ok(RustItem { expression, path, mentions: Vec::new(), is_borrowed: expr.is_borrowed })
    }
}

fn special_register(expr: &OperandExpr, name: &Name) -> Result<ItemKind> {
    if name.text.starts_with('$') {
        bail!(name.range, "nothing in this block is named `{}`", name.text);
    }
    let (mut text, mut ranges) = (name.text.clone(), vec![name.range]);
    let is_fields = expr.place.steps.iter().all(|step| matches!(step, Step::Field(..)));
    if expr.sign.is_some() || !is_fields {
        bail!(expr.range, "`{text}` is not declared with `.reg`, and a special register stands alone");
    }
    for step in &expr.place.steps {
        if let Step::Field(field, word) = step {
            text += &format!(".{word}");
            ranges.push(field.span().into());
        }
    }
    Ok(ItemKind::Special(text, ranges))
}
