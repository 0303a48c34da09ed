//! Works out what each operand's names refer to, before the instruction is considered.

use std::rc::Rc;

use proc_macro2::Span;
use ptx_isa::{Gather, Role, Type};

use super::Checker;
use super::path::{Key, Path};
use super::scope::{Meaning, Registers};
use crate::block::Expression;
use crate::error::{Error, Range, Result, bail};
use crate::syntax::{Element, Name, Number, Offset, OffsetKind, Operand, OperandKind, Root, Sign, Step, Term};

/// An operand whose names are resolved, and whose loops are unrolled.
pub(super) struct Item {
    pub kind: ItemKind,
    pub range: Range,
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
        offset: Box<Item>,
        negative: bool,
        rest: Vec<Item>,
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
    /// The Rust variables that it reads on the way.
    pub mentions: Vec<(Name, Path)>,
}

impl Item {
    /// Calls `visit` on every item in this one that holds no other.
    pub fn leaves<'a>(&'a self, visit: &mut dyn FnMut(&'a Item)) {
        let inside: &[Item] = match &self.kind {
            ItemKind::Vector(items) => items,
            ItemKind::Address { base, rest, .. } => {
                base.leaves(visit);
                rest
            }
            ItemKind::Pair(pair) => &**pair,
            ItemKind::Marked { item, .. } => return item.leaves(visit),
            _ => return visit(self),
        };
        for item in inside {
            item.leaves(visit);
        }
    }
}

impl Checker {
    pub(super) fn resolve(&mut self, operand: &Operand) -> Result<Item> {
        let range = operand.range;
        let kind = match &operand.kind {
            OperandKind::Sink => ItemKind::Sink,
            OperandKind::Term(term) => return self.resolve_term(term),
            OperandKind::Arithmetic(arithmetic) => match self.scopes.fold(arithmetic, range)?.known() {
                Some(value) => ItemKind::Number(Number::Integer(value)),
                None => bail!(range, "an operand is one value; put this Rust expression in parentheses"),
            },
            OperandKind::Vector(elements) => {
                let mut items = Vec::new();
                self.resolve_elements(elements, &mut items)?;
                ItemKind::Vector(items)
            }
            OperandKind::Address { base, offset, rest } => {
                let base = Box::new(self.resolve(base)?);
                let (offset, negative) = match offset {
                    Some(offset) => self.resolve_offset(offset)?,
                    None => (Item { kind: ItemKind::Number(Number::Integer(0)), range }, false),
                };
                let rest = rest.iter().map(|operand| self.resolve(operand)).try_gather()?;
                ItemKind::Address { base, offset: Box::new(offset), negative, rest }
            }
            OperandKind::Pair(pair) => ItemKind::Pair(Box::new([self.resolve(&pair[0])?, self.resolve(&pair[1])?])),
            OperandKind::Marked { role, term, ty } => {
                ItemKind::Marked { role: *role, item: Box::new(self.resolve_term(term)?), ty: *ty }
            }
        };
        Ok(Item { kind, range })
    }

    fn resolve_elements(&mut self, elements: &[Element], items: &mut Vec<Item>) -> Result<()> {
        for element in elements {
            match element {
                Element::One(operand) => items.push(self.resolve(operand)?),
                Element::For(repeated) => {
                    self.unroll(repeated, &mut |checker, body| checker.resolve_elements(body, items))?
                }
            }
        }
        Ok(())
    }

    fn resolve_offset(&mut self, Offset { kind, range }: &Offset) -> Result<(Item, bool)> {
        match kind {
            OffsetKind::Constant { negative, term } => Ok((self.resolve_term(term)?, *negative)),
            OffsetKind::Arithmetic(arithmetic) => match self.scopes.fold(arithmetic, *range)?.known() {
                Some(value) => Ok((Item { kind: ItemKind::Number(Number::Integer(value)), range: *range }, false)),
                None => bail!(
                    *range,
                    "an offset is a constant number of bytes; write `[p + const {{ N }}]` for a Rust constant, or \
                     `[p.byte_add(n)]` for a value known only at run time"
                ),
            },
        }
    }

    pub(super) fn resolve_term(&mut self, term: &Rc<Term>) -> Result<Item> {
        let steps = term.place.steps.as_slice();
        let number = |number: Number| match term.sign {
            None => Ok(ItemKind::Number(number)),
            Some((Sign::Minus, _)) => Ok(ItemKind::Number(number.negated())),
            Some((Sign::Not, span)) => bail!(span, "`!` negates only a predicate register; write the number itself"),
        };
        let kind = match &term.place.root {
            Root::Number(value, _) if steps.is_empty() => number(*value)?,
            Root::Name(name) => match self.scopes.lookup(name) {
                Some(Meaning::Registers(registers)) => self.resolve_registers(term, name, registers)?,
                Some(Meaning::Label(label)) if steps.is_empty() && term.sign.is_none() => ItemKind::Label(label),
                Some(Meaning::LoopValue(value)) if steps.is_empty() => number(Number::Integer(value))?,
                Some(_) => bail!(term.range, "`{}` stands alone, with no field, index or sign", name.text),
                None if name.text == "WARP_SZ" && steps.is_empty() => number(Number::Integer(32))?,
                None if name.is_rust() => self.resolve_rust(term)?,
                None => special_register(term, name)?,
            },
            Root::Value(_, arithmetic) if steps.is_empty() => match self.scopes.fold(arithmetic, term.range)?.known() {
                Some(value) => number(Number::Integer(value))?,
                None => self.resolve_rust(term)?,
            },
            _ => self.resolve_rust(term)?,
        };
        Ok(Item { kind, range: term.range })
    }

    fn resolve_registers(&mut self, term: &Term, name: &Name, mut registers: Registers) -> Result<ItemKind> {
        let mut selector = None;
        for step in &term.place.steps {
            match (step, registers.len) {
                (Step::Index(brackets, index), Some(len)) => {
                    let Some(index) = self.scopes.fold(index, brackets.span().into())?.known() else {
                        bail!(brackets.span(), "a register's index takes only literals and loop variables");
                    };
                    match usize::try_from(index) {
                        Ok(index) if index < len => registers = registers.element(index),
                        _ => {
                            bail!(brackets.span(), "index {index} is out of range: `{}` has {len} registers", name.text)
                        }
                    }
                }
                (Step::Field(field), Some(len)) if registers.is_vector => {
                    let names = [["x", "r"], ["y", "g"], ["z", "b"], ["w", "a"]];
                    match names[..len].iter().position(|names| names.contains(&field.to_string().as_str())) {
                        Some(index) => registers = registers.element(index),
                        None => bail!(field.span(), "`{}` has {len} components, from `.x` on", name.text),
                    }
                }
                (Step::Field(field), None) if selector.is_none() => selector = Some((field.to_string(), field.span())),
                (Step::Index(brackets, _), None) => {
                    bail!(brackets.span(), "`{0}` is one register; declare `{0}<N>` to index it", name.text)
                }
                (Step::Deref(star), _) => bail!(*star, "`{0}` is a register; load from `[{0}]` with `ld`", name.text),
                (Step::Field(field), _) => bail!(field.span(), "`{}` has no field `{field}`", name.text),
            }
        }
        Ok(ItemKind::Registers { registers, sign: term.sign, selector })
    }

    fn resolve_rust(&mut self, term: &Rc<Term>) -> Result<ItemKind> {
        let (mut loop_values, mut mentions) = (Vec::new(), Vec::new());
        for place in &term.mentions {
            let Some(name) = place.name() else { continue };
            match self.scopes.lookup(name) {
                Some(Meaning::LoopValue(value)) => loop_values.push((name.ident.clone(), value)),
                Some(Meaning::Registers(_)) => {
                    bail!(
                        name.range,
                        "`{}` is a register of this block, so a Rust expression can't use it; compute with an instruction",
                        name.text
                    )
                }
                Some(Meaning::Label(_)) | None => {
                    mentions.push((name.clone(), Path::new(place, name.range, &mut self.scopes)?))
                }
            }
        }
        let path = Path::new(&term.place, term.range, &mut self.scopes)?;
        let indices: Vec<Option<i128>> =
            path.steps.iter().map(|key| if let Key::Index(index) = key { index.known() } else { None }).gather();
        if let Some(index) = indices.iter().flatten().find(|index| usize::try_from(**index).is_err()) {
            bail!(term.range, "index {index} is out of range");
        }
        let expression = Expression {
            term: Rc::clone(term),
            signed: term.sign.is_some(),
            steps: indices.len(),
            indices,
            loop_values,
        };
        Ok(ItemKind::Rust(Rc::new(RustItem { expression, path, mentions })))
    }
}

fn special_register(term: &Term, name: &Name) -> Result<ItemKind> {
    if name.text.starts_with('$') {
        bail!(name.range, "nothing in this block is named `{}`", name.text);
    }
    let (mut text, mut ranges) = (name.text.clone(), vec![name.range]);
    let alone = || {
        Error::new(
            term.range,
            format!("`{}` is not declared with `.reg`, and a special register stands alone", name.text),
        )
    };
    for step in &term.place.steps {
        let Step::Field(field) = step else { return Err(alone()) };
        text += &format!(".{field}");
        ranges.push(field.span().into());
    }
    if term.sign.is_some() { Err(alone()) } else { Ok(ItemKind::Special(text, ranges)) }
}
