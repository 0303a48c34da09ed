//! Checks one instruction: looks it up, picks the form that its operands fit, and adds it to the block.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;
use ptx_isa::{Effects, Form, Mismatch, Role, Shape, Slot, Source, Type, Version, one_of};

use super::Checker;
use super::fit::{Fitter, misfit};
use super::resolve::{Item, ItemKind};
use super::scope::Registers;
use crate::block::{self, Argument, Position, Value};
use crate::error::{Error, Range, Result, bail};
use crate::rust_types::Class;
use crate::syntax::{Instruction, Mnemonic};

type Lookup = std::result::Result<Rc<[Form]>, Mismatch>;

thread_local! {
    /// Kernels repeat a few mnemonics many times, and macros run unoptimised.
    static LOOKUPS: RefCell<HashMap<String, Lookup>> = RefCell::default();
}

/// The forms of a mnemonic or a special register. `words` says where each of its words stands.
pub(crate) fn lookup(text: &str, words: &[Range], whole: Range) -> Result<Rc<[Form]>> {
    let search = |text: &String| ptx_isa::lookup(&text.split('.').collect_vec()).map(Rc::from);
    let found = LOOKUPS.with_borrow_mut(|lookups| lookups.entry(text.into()).or_insert_with_key(search).clone());
    found.map_err(|Mismatch { word, message }| {
        Error::new(*word.and_then(|index| words.get(index)).unwrap_or(&whole), message)
    })
}

/// How many accesses, Rust uses and constants there were before an attempt, so that a failed one can be undone.
type Mark = [usize; 3];

impl Checker {
    /// Gives its errors.
    pub(super) fn instruction(&mut self, instruction: &Instruction) -> Vec<Error> {
        let Mnemonic { text, words, range } = &instruction.mnemonic;
        let (start, mut errors) = (self.mark(), Vec::new());
        let guard = instruction.guard.as_ref().and_then(|expr| {
            let guard = self.resolve_expr(expr).and_then(|item| self.guard(&item, text));
            guard.map_err(|error| errors.push(error)).ok()
        });
        let forms =
            (!instruction.unchecked).then(|| lookup(text, words, *range).map_err(|error| errors.push(error)).ok());
        let resolved =
            instruction.operands.iter().map(|operand| self.resolve(operand).map_err(|error| errors.push(error)));
        let items: Vec<Item> = resolved.filter_map(std::result::Result::ok).collect();
        let fitted = match forms {
            Some(None) => Err(Vec::new()),
            _ if items.len() < instruction.operands.len() => Err(Vec::new()),
            Some(Some(forms)) => self.checked(&instruction.mnemonic, &forms, &items),
            None => self.unchecked(text, &items),
        };
        for expr in &instruction.holds {
            errors.extend(self.resolve_expr(expr).and_then(|item| self.hold(&item)).err());
        }
        match fitted {
            Ok((mnemonic, effects, arguments)) if errors.is_empty() => {
                // Held registers are ordered by keeping the block in order with what pins them.
                let effects = Effects { volatile: effects.volatile || !instruction.holds.is_empty(), ..effects };
                let mut checked = block::Instruction::new(mnemonic, *range, effects, arguments);
                (checked.guard, checked.unchecked) = (guard, instruction.unchecked);
                errors.extend(checked.label().and_then(|_| self.count_branch(*range).err()));
                self.block.instructions.push(checked);
            }
            fitted => {
                errors.append(&mut fitted.err().unwrap_or_default());
                self.undo(start);
                self.stand_in(&instruction.mnemonic, &items);
                self.incomplete |= items.len() < instruction.operands.len();
            }
        }
        errors
    }

    fn guard(&mut self, item: &Item, mnemonic: &Rc<str>) -> Result<Value> {
        let slot = Slot { source: Source::Register, ..Slot::new(Type::PREDICATE) };
        self.fitter(mnemonic, 0).value(item, &slot, Role::In)
    }

    fn fitter(&mut self, mnemonic: &Rc<str>, number: usize) -> Fitter<'_> {
        Fitter { checker: self, position: Position { mnemonic: Rc::clone(mnemonic), number } }
    }

    /// What `fit` makes of each item, given its index, or else all the errors.
    pub(super) fn fit_each(
        &mut self,
        mnemonic: &Rc<str>,
        items: &[Item],
        fit: impl Fn(&mut Fitter<'_>, usize, &Item) -> Result<Argument>,
    ) -> std::result::Result<Vec<Argument>, Vec<Error>> {
        let results = items.iter().enumerate().map(|(i, item)| fit(&mut self.fitter(mnemonic, i + 1), i, item));
        let (arguments, errors): (_, Vec<_>) = results.partition_result();
        if errors.is_empty() { Ok(arguments) } else { Err(errors) }
    }

    fn hold(&mut self, item: &Item) -> Result<()> {
        match &item.kind {
            // They never leave the block, so nothing can be moved across it.
            ItemKind::Registers { .. } => {}
            ItemKind::Rust(rust) if rust.expression.is_place() => self.block.held.push(rust.expression.clone()),
            _ => bail!(item.range, "`holds` takes the variables that an asynchronous instruction still owns"),
        }
        Ok(())
    }

    /// Takes the place of a failed instruction, giving everything a value so that one mistake makes one error.
    fn stand_in(&mut self, mnemonic: &Mnemonic, items: &[Item]) {
        for leaf in items.iter().flat_map(Item::leaves) {
            if let ItemKind::Registers { registers: Registers { first, len, ty, .. }, .. } = leaf.kind {
                let access = self.block.add_access(first, len, ty, Role::Out, leaf.range);
                self.block.accesses[access].is_guess = true;
            }
        }
        let effects = Effects { safe: true, writes_carry: true, ..Effects::default() };
        self.block.instructions.push(block::Instruction::new(mnemonic.text.clone(), mnemonic.range, effects, vec![]));
    }

    fn mark(&self) -> Mark {
        [self.block.accesses.len(), self.rust_uses.len(), self.block.constants.len()]
    }

    fn undo(&mut self, [accesses, rust_uses, constants]: Mark) {
        self.block.accesses.truncate(accesses);
        self.rust_uses.truncate(rust_uses);
        self.block.constants.truncate(constants);
    }

    fn checked(&mut self, mnemonic: &Mnemonic, forms: &[Form], items: &[Item]) -> Fitted {
        let lacks = |form: &Form| self.target.is_some_and(|target| !form.targets.contains(target));
        // The target only breaks ties.
        let rank = |form: &&Form| 2 * misfit(items, &form.operands) + usize::from(lacks(form));
        let (start, mut closest) = (self.mark(), None);
        for form in forms.iter().filter(|form| form.operands.len() == items.len()).sorted_by_key(rank) {
            match self.fit_each(&mnemonic.text, items, |fitter, i, item| fitter.argument(item, &form.operands[i])) {
                Ok(arguments) => {
                    self.offer_predicate(start, form, forms);
                    return self.accept(mnemonic, form, items, arguments).map_err(|error| vec![error]);
                }
                Err(errors) => closest = closest.or(Some(errors)),
            }
            self.undo(start);
        }
        Err(closest.unwrap_or_else(|| vec![wrong_count(mnemonic, forms, items)]))
    }

    /// Where another form differs only in taking a predicate for an integer, a Rust operand's type picks between them.
    fn offer_predicate(&mut self, [_, start, _]: Mark, form: &Form, forms: &[Form]) {
        for other in forms.iter().filter(|other| other.operands.len() == form.operands.len()) {
            let differences =
                form.operands.iter().zip(&other.operands).enumerate().filter(|(_, (a, b))| a.shape != b.shape);
            if let Ok((index, (own, theirs))) = differences.exactly_one()
                && let (Shape::Scalar(integer), Shape::Scalar(predicate)) = (&own.shape, &theirs.shape)
                && (own.role, integer.ty.bits, predicate.ty) == (Role::In, 32, Type::PREDICATE)
                && integer.ty.is_integer()
                && let Some(rust_use) = self.rust_uses[start..].iter_mut().find(|it| it.position.number == index + 1)
            {
                rust_use.slot.class = Class::OrPredicate;
                let needed = Some((other.version, other.mnemonic.as_str().into()));
                self.block.newest_with_predicates = needed.max(self.block.newest_with_predicates.take());
            }
        }
    }

    /// Takes on the requirements and effects of a form, and of the special registers that it reads.
    fn accept(
        &mut self,
        mnemonic: &Mnemonic,
        form: &Form,
        items: &[Item],
        arguments: Vec<Argument>,
    ) -> Result<Accepted> {
        self.require(form, &mnemonic.text, mnemonic.range)?;
        for item in items {
            if let ItemKind::Address { unified: Some(span), .. } = item.kind {
                let Some(unified) = form.unified() else {
                    bail!(span, "`{}` takes no `.unified`; remove it", mnemonic.text)
                };
                self.require(&unified, ".unified", span.into())?;
            }
        }
        let mut effects = form.effects;
        for leaf in items.iter().flat_map(Item::leaves) {
            if let ItemKind::Special(name, ranges) = &leaf.kind {
                let register = &lookup(name, ranges, leaf.range)?[0];
                self.require(register, name, leaf.range)?;
                effects.volatile |= register.effects.volatile;
            }
        }
        Ok((form.mnemonic.as_str().into(), effects, arguments))
    }

    fn require(&mut self, form: &Form, name: &str, range: Range) -> Result<()> {
        if let Some(target) = self.target
            && !form.targets.contains(target)
        {
            bail!(range, "`{name}` needs {}, but this build is for {target}", form.targets);
        }
        let implied = self.target.map_or(Version::OLDEST, |target| target.version());
        if form.version > self.block.newest.as_ref().map_or(implied, |newest| newest.0) {
            self.block.newest = Some((form.version, name.into()));
        }
        Ok(())
    }
}

/// The mnemonic to emit, the effects and the arguments.
pub(super) type Accepted = (Rc<str>, Effects, Vec<Argument>);
pub(super) type Fitted = std::result::Result<Accepted, Vec<Error>>;

fn wrong_count(mnemonic: &Mnemonic, forms: &[Form], items: &[Item]) -> Error {
    let counts = forms.iter().map(|form| form.operands.len()).sorted().dedup().collect_vec();
    let most = counts.last().copied().unwrap_or_default();
    let range = match (items.get(most), items.last()) {
        (Some(extra), Some(last)) => Range { first: extra.range.first, last: last.range.last },
        _ => mnemonic.range,
    };
    let takes = match counts[..] {
        [0] => "no operands".into(),
        [1] => "1 operand".into(),
        _ => format!("{} operands", one_of(counts.iter().map(usize::to_string))),
    };
    let nearest = forms.iter().min_by_key(|form| form.operands.len().abs_diff(items.len())).filter(|_| most > 0);
    let signature = nearest.map(|form| format!(": `{form}`")).unwrap_or_default();
    Error::new(range, format!("`{}` takes {takes}, not {}{signature}", mnemonic.text, items.len()))
}
