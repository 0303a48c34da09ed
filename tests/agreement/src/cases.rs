//! The statements to try for a row: its forms, and mutations of them.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use fastrand::Rng;
use ptx_isa::{Entry, Form, Row, Targets, Type, Version, entries, families};

use crate::mnemonics::{self, Picks};
use crate::operands;
use crate::statement::{Arg, Statement};

/// How much of each row to try.
pub struct Effort {
    /// How many of its mnemonics.
    mnemonics: usize,
    /// Whether to add mnemonics until every pair of words is covered.
    pairs: bool,
    /// How many mnemonics that its pattern spells and its rules forbid.
    near_misses: usize,
    /// How many mnemonics to mutate with the words of their own opcode.
    mutated_mnemonics: usize,
    /// How many different operand lists to mutate.
    mutated_operands: usize,
    /// What share of all these mutations to keep.
    share: f64,
}

impl Effort {
    /// For `make agreement`.
    pub const FULL: Self =
        Self { mnemonics: 500, pairs: true, near_misses: 400, mutated_mnemonics: 3, mutated_operands: 4, share: 1.0 };
    /// For `make test`.
    pub const SAMPLE: Self =
        Self { mnemonics: 16, pairs: false, near_misses: 30, mutated_mnemonics: 1, mutated_operands: 1, share: 0.25 };
}

/// A statement to try.
pub struct Case {
    pub statement: Statement,
    /// What was changed in a form of the table, or [`Case::FORM`].
    pub change: &'static str,
    /// The word that the change concerns, if any.
    pub word: &'static str,
    /// The table's name for the opcode or special register.
    pub opcode: &'static str,
    /// Whether some row has this mnemonic.
    pub is_known: bool,
    /// The lowest targets and version of the form that it comes from.
    pub targets: Targets,
    pub version: Version,
}

impl Case {
    pub const FORM: &str = "form";

    pub fn changes_register_type(&self) -> bool {
        self.change.starts_with("register") || matches!(self.change, "element kind" | "element width")
    }
}

fn rows(opcode: &str) -> impl Iterator<Item = &'static Row> {
    entries(opcode).iter().flat_map(|entry| entry.rows())
}

/// Like `ptx_isa::lookup`, without the cost of explaining a mismatch.
fn forms(words: &[&str]) -> Vec<Form> {
    rows(words[0]).flat_map(|row| row.forms(words)).collect()
}

/// The modifiers of `rows`. Of a long run, a few stand for all.
fn vocabulary(rows: impl Iterator<Item = &'static Row>) -> Vec<&'static str> {
    let choices = rows.flat_map(|row| &row.choices[1..]);
    let words = choices.flat_map(|choice| choice.words.iter().step_by(if mnemonics::is_run(choice) { 13 } else { 1 }));
    words.map(String::as_str).collect::<BTreeSet<_>>().into_iter().collect()
}

static EVERY_WORD: LazyLock<Vec<&str>> =
    LazyLock::new(|| vocabulary(families().iter().flat_map(|family| &family.entries).flat_map(Entry::rows)));

/// Collects the cases of rows, without repeats.
pub struct Cases<'a> {
    effort: &'a Effort,
    rng: Rng,
    seen: HashSet<String>,
    pub all: Vec<Case>,
}

/// A form, and its words.
struct Base {
    words: Vec<&'static str>,
    form: Form,
}

impl<'a> Cases<'a> {
    pub fn new(effort: &'a Effort, seed: u64) -> Self {
        Self { effort, rng: Rng::with_seed(seed), seen: HashSet::new(), all: Vec::new() }
    }

    /// Adds the cases of those forms of `row` that `is_known` takes.
    pub fn add_row(&mut self, row: &'static Row, is_known: impl Fn(&Form) -> bool) {
        // The time that a form takes grows with its registers, of which a `wgmma` can have over a hundred.
        let size = |form: &Form| Statement::plain(form.mnemonic.clone(), form).registers();
        let some = mnemonics::choose(row, 8, false, &is_known, &mut self.rng);
        if some.is_empty() {
            return;
        }
        let sizes = some.iter().map(|picks| size(&row.forms(&mnemonics::spell(row, picks))[0]));
        let wanted = self.effort.mnemonics.div_ceil(1 + sizes.sum::<usize>() / some.len() / 12);
        let chosen = mnemonics::choose(row, wanted, self.effort.pairs, &is_known, &mut self.rng);
        let mut bases = Vec::new();
        for words in chosen.iter().map(|picks| mnemonics::spell(row, picks)) {
            bases.extend(
                row.forms(&words).into_iter().filter(&is_known).map(|form| Base { words: words.clone(), form }),
            );
        }
        for base in &bases {
            self.push(base, Statement::plain(base.words.join("."), &base.form), Case::FORM, "", true);
        }
        self.add_near_misses(row, &chosen);

        // Mutations of long vectors show nothing that those of short ones don't.
        let limit = bases.iter().map(|base| size(&base.form)).min().unwrap_or_default() + 12;
        bases.retain(|base| size(&base.form) <= limit);

        let own_words = vocabulary(rows(bases[0].words[0]));
        for base in bases.iter().take(self.effort.mutated_mnemonics) {
            self.mutate_mnemonic(base, &own_words);
        }
        if !bases[0].words[0].starts_with('%') {
            for &word in EVERY_WORD.iter() {
                let base = &bases[self.rng.usize(..bases.len())];
                self.add_word(base, word);
            }
            self.mutate_operands(&bases);
        }
    }

    fn keeps(&mut self) -> bool {
        self.rng.f64() < self.effort.share
    }

    fn push(&mut self, base: &Base, statement: Statement, change: &'static str, word: &'static str, is_known: bool) {
        if self.seen.insert(statement.bare()) {
            let (opcode, Form { targets, version, .. }) = (base.words[0], &base.form);
            self.all.push(Case { statement, change, word, opcode, is_known, targets: *targets, version: *version });
        }
    }

    /// Adds a changed mnemonic, with its own operands if it has any, and else with likely ones.
    fn add_mnemonic(&mut self, base: &Base, words: Vec<&'static str>, change: &'static str, word: &'static str) {
        let mnemonic = words.join(".");
        if let Some(form) = self.rng.choice(forms(&words)) {
            let statement = Statement::plain(mnemonic, &form);
            // One that is spelled in the table's order belongs to its own row.
            if statement.mnemonic != form.mnemonic {
                self.push(&Base { words, form }, statement, change, word, true);
            }
            return;
        }
        let plain: Vec<Arg> = base.form.operands.iter().map(Arg::plain).collect();
        let mut lists = vec![adapt(plain.clone(), &base.words, &words), plain];
        for dropped in 1..words.len() {
            let shorter = forms(&[&words[..dropped], &words[dropped + 1..]].concat());
            lists.extend(shorter.first().map(|form| form.operands.iter().map(Arg::plain).collect()));
        }
        for args in lists {
            self.push(base, Statement::new(mnemonic.clone(), args), change, word, false);
        }
    }

    fn add_near_misses(&mut self, row: &'static Row, chosen: &[Picks]) {
        let mut misses = BTreeSet::new();
        for (index, picks) in chosen.iter().enumerate() {
            let base = mnemonics::spell(row, picks);
            let form = row.forms(&base).swap_remove(0);
            let base = Base { words: base, form };
            let mut neighbours: Vec<Picks> = mnemonics::neighbours(row, picks).collect();
            self.rng.shuffle(&mut neighbours);
            let quota = self.effort.near_misses.saturating_sub(misses.len()).div_ceil(chosen.len() - index);
            let spelled = neighbours.iter().map(|picks| mnemonics::spell(row, picks));
            for words in spelled.filter(|words| forms(words).is_empty() && misses.insert(words.clone())).take(quota) {
                let word = words.iter().find(|word| !base.words.contains(word)).copied().unwrap_or_default();
                self.add_mnemonic(&base, words, "combination", word);
            }
        }
    }

    fn add_word(&mut self, base: &Base, word: &'static str) {
        if self.keeps() {
            let first_type = base.words.iter().position(|word| Type::named(word).is_some());
            let mut words = base.words.clone();
            words.insert(first_type.unwrap_or(words.len()), word);
            self.add_mnemonic(base, words, if base.words.contains(&word) { "repeated" } else { "added" }, word);
        }
    }

    fn mutate_mnemonic(&mut self, base: &Base, own_words: &[&'static str]) {
        own_words.iter().for_each(|word| self.add_word(base, word));
        for (position, &word) in base.words.iter().enumerate().skip(1) {
            let without = [&base.words[..position], &base.words[position + 1..]].concat();
            let with = |at: usize, word| [&without[..at], &[word], &without[at..]].concat();
            let mut changed = vec![(without.clone(), "dropped", word)];
            changed.extend((1..base.words.len()).map(|at| (with(at, word), "moved", word)));
            let others: Vec<&str> = match Type::named(word) {
                Some(_) => Type::all().map(|ty| ty.name).collect(),
                None => own_words.iter().copied().filter(|other| Type::named(other).is_none()).collect(),
            };
            for other in others {
                let repeats = Type::named(other).is_none() && without.contains(&other);
                changed.push((with(position, other), if repeats { "repeated" } else { "swapped in" }, other));
            }
            for (words, change, word) in changed {
                if self.keeps() {
                    self.add_mnemonic(base, words, change, word);
                }
            }
        }
    }

    /// Every mutation of a few different operand lists, and one of each of the others.
    fn mutate_operands(&mut self, bases: &[Base]) {
        let mut done: Vec<&Base> = Vec::new();
        for base in bases {
            // ptxas expands some forms into other instructions, which then refuse the sink.
            if let Some(args) = operands::with_sink(&base.form).filter(|_| self.rng.usize(..3) == 0) {
                self.push(base, Statement::new(base.words.join("."), args), "sink", "", true);
            }
            let mut mutations = operands::mutations(&base.form);
            let is_new = || done.iter().all(|other| other.form.operands != base.form.operands);
            let wanted = self.effort.mutated_operands.div_ceil(1 + base.form.operands.len() / 6);
            if done.len() < wanted && is_new() {
                done.push(base);
            } else {
                mutations = Vec::from_iter(self.rng.choice(mutations));
            }
            // ptxas often stops at a misplaced sink, and always at a syntax error, so each of those costs a run.
            let is_first = done.len() == 1 && mutations.len() > 1;
            for (change, args) in mutations {
                let share = match change {
                    _ if is_syntax_error(&args, false) => 0.02,
                    "sink" | "element sink" if !is_first => 0.02,
                    _ => 1.0,
                };
                if self.rng.f64() < share * self.effort.share {
                    self.push(base, Statement::new(base.words.join("."), args), change, "", true);
                }
            }
        }
    }
}

/// Whether `args` are likely to be outside PTX's grammar.
fn is_syntax_error(args: &[Arg], in_vector: bool) -> bool {
    let is_plain = |arg: &Arg| matches!(arg, Arg::Register("", _, after) if after.is_empty());
    let is_sink = |arg: &Arg| matches!(arg, Arg::Text(text) if text == "_");
    args.iter().enumerate().any(|(index, arg)| match arg {
        Arg::Register(sign, ..) => in_vector && !sign.is_empty(),
        Arg::Text(_) => !in_vector && index > 0 && is_sink(arg),
        Arg::Vector(parts) => is_syntax_error(parts, true),
        Arg::Address(parts) => {
            parts.len() > 2 || parts.len() == 2 && !is_plain(&parts[0]) || is_syntax_error(parts, false)
        }
        Arg::Pair(parts) => {
            index > 0 || !(is_plain(&parts[1]) || is_sink(&parts[1])) || is_syntax_error(&parts[..1], true)
        }
    })
}

/// Fits the operands of the mnemonic `old` to `new`, where a type or a vector's length is what changed.
fn adapt(mut args: Vec<Arg>, old: &[&str], new: &[&str]) -> Vec<Arg> {
    let length = |words: &[&str]| words.iter().find_map(|word| word.strip_prefix('v')?.parse::<usize>().ok());
    let retyped = old
        .iter()
        .zip(new)
        .filter(|(old, new)| old != new)
        .find_map(|(old, new)| Some((Arg::register(Type::named(old)?), Arg::register(Type::named(new)?))));
    let retyped = retyped.filter(|_| old.len() == new.len());
    for arg in args.iter_mut().filter(|arg| !matches!(arg, Arg::Address(_))) {
        if let Some((from, to)) = &retyped {
            arg.walk(&mut |part| _ = (part == from).then(|| part.clone_from(to)));
        }
        match (&*arg, length(old), length(new)) {
            (Arg::Vector(parts), Some(from), Some(to)) if parts.len() == from => {
                *arg = Arg::Vector(vec![parts[0].clone(); to]);
            }
            (Arg::Vector(parts), Some(_), None) => *arg = parts[0].clone(),
            (Arg::Register(..), None, Some(to)) => *arg = Arg::Vector(vec![arg.clone(); to]),
            _ => {}
        }
    }
    args
}
