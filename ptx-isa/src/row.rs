//! One syntax line of the table, and how a mnemonic is matched against it.

use std::fmt;

use crate::notation::{Bindings, Effect, Expr, OperandRule, Rule};
use crate::{Effects, Form, Operand, Role, Shape, Space, Targets, Type, Version};

/// One position in a row's mnemonic.
#[derive(Clone)]
pub struct Choice {
    /// The words that may stand here.
    pub words: Vec<String>,
    /// Whether the position may stay empty.
    pub optional: bool,
    /// The name under which rules refer to the word.
    pub variable: Option<&'static str>,
}

impl Choice {
    /// The name that stands for the words in a syntax line, if they are too many to list there.
    pub fn abbreviation(&self) -> Option<&'static str> {
        self.variable.filter(|_| self.words.len() > 8)
    }
}

/// One syntax line of the table, with the rules that apply to it.
pub struct Row {
    /// The mnemonic as the table writes it, such as `add{.sat}.$type`.
    pub pattern: &'static str,
    /// The positions of the mnemonic, the opcode first.
    pub choices: Vec<Choice>,
    pub(crate) names: Vec<String>,
    /// Sets of words whose order among themselves matters, beyond types and state spaces.
    pub(crate) ordered: Vec<Vec<String>>,
    pub(crate) operands: Vec<OperandRule>,
    pub(crate) rules: Vec<(Rule, Option<Expr>)>,
}

/// The word at each position of a row, or `""`.
type Filled<'a> = Vec<&'a str>;

fn present<'a>(filled: &[&'a str]) -> Vec<&'a str> {
    filled.iter().copied().filter(|word| !word.is_empty()).collect()
}

impl Row {
    /// The forms that this row gives a mnemonic: none if it doesn't match.
    pub fn forms(&self, words: &[&str]) -> Vec<Form> {
        let Some(filled) = self.fill(words).filter(|filled| self.starts_with_name(words, filled)) else {
            return Vec::new();
        };
        let (mut forms, mut optional) = (Vec::new(), Vec::new());
        OperandRule::optional_names(&self.operands, &mut optional);
        for subset in 0..1_usize << optional.len() {
            let given = (0..optional.len()).filter(|bit| subset >> bit & 1 == 1).map(|bit| optional[bit]);
            let bindings = Bindings { choices: &self.choices, words: &filled, given: given.collect() };
            if self.allows(&bindings) {
                let form = self.resolve(&bindings);
                if !forms.contains(&form) {
                    forms.push(form);
                }
            }
        }
        forms
    }

    /// Every mnemonic of this row, as words in the table's order. Some rows have millions.
    pub fn mnemonics(&self) -> impl Iterator<Item = Vec<&str>> {
        let options = |choice: &Choice| choice.words.len() + usize::from(choice.optional);
        let spell = move |mut number: usize| {
            let pick = self.choices.iter().filter_map(|choice| {
                let index = number % options(choice);
                number /= options(choice);
                choice.words.get(index).map(String::as_str)
            });
            pick.collect::<Vec<_>>()
        };
        (0..self.choices.iter().map(options).product()).map(spell).filter(|words| !self.forms(words).is_empty())
    }

    /// Whether `word` may stand anywhere in this row.
    pub fn knows(&self, word: &str) -> bool {
        self.choices.iter().any(|choice| choice.words.iter().any(|known| known == word))
    }

    /// `words` in the table's order, if only their order keeps them from matching.
    pub(crate) fn reorder<'a>(&self, words: &[&'a str]) -> Option<Vec<&'a str>> {
        let sorted = present(&self.fill(words)?);
        (!self.forms(&sorted).is_empty()).then_some(sorted)
    }

    /// Gives each word a position.
    fn fill<'a>(&self, words: &[&'a str]) -> Option<Filled<'a>> {
        let mut filled = vec![""; self.choices.len()];
        (words.len() <= filled.len() && self.assign(words, &mut filled)).then_some(filled)
    }

    /// Gives `words` the free positions, trying another for a word where the rest then don't fit.
    fn assign<'a>(&self, words: &[&'a str], filled: &mut Filled<'a>) -> bool {
        let Some((&word, rest)) = words.split_first() else {
            return self.is_complete(filled);
        };
        for (position, choice) in self.choices.iter().enumerate() {
            if !filled[position].is_empty() || !choice.words.iter().any(|known| known == word) {
                continue;
            }
            if filled[position..].iter().any(|later| !later.is_empty() && self.order_matters(word, later)) {
                continue;
            }
            filled[position] = word;
            if self.assign(rest, filled) {
                return true;
            }
            filled[position] = "";
        }
        false
    }

    /// Whether each required position has a word, and positions that share a variable agree.
    fn is_complete(&self, filled: &Filled<'_>) -> bool {
        let positions = || self.choices.iter().zip(filled);
        positions().all(|(choice, word)| choice.optional || !word.is_empty())
            && positions().all(|(choice, word)| {
                choice.variable.is_none()
                    || positions().all(|other| other.0.variable != choice.variable || other.1 == word)
            })
    }

    /// ptxas sorts modifiers by class, and only within a class does it mind their order.
    fn order_matters(&self, a: &str, b: &str) -> bool {
        let both = |test: &dyn Fn(&str) -> bool| test(a) && test(b);
        both(&|word| Type::named(word).is_some())
            || both(&|word| Space::named(word).is_some())
            || self.ordered.iter().any(|class| both(&|word| class.iter().any(|member| member == word)))
    }

    /// ptxas reads a name such as `mul.wide` as one token, so no modifier may come between its words.
    fn starts_with_name(&self, words: &[&str], filled: &Filled<'_>) -> bool {
        let (sorted, mut longest) = (present(filled), Vec::new());
        for name in &self.names {
            let name: Vec<&str> = name.split('.').collect();
            if name.len() > longest.len() && sorted.starts_with(&name) {
                longest = name;
            }
        }
        !longest.is_empty() && words.starts_with(&longest)
    }

    fn rules_in_force<'a>(&'a self, bindings: &'a Bindings<'_>) -> impl Iterator<Item = &'a Rule> {
        let applies = |condition: &Option<Expr>| condition.as_ref().is_none_or(|condition| condition.holds(bindings));
        self.rules.iter().filter(move |(_, condition)| applies(condition)).map(|(rule, _)| rule)
    }

    fn allows(&self, bindings: &Bindings<'_>) -> bool {
        self.rules_in_force(bindings).all(|rule| match rule {
            Rule::Require(condition) => condition.holds(bindings),
            Rule::Needs(..) | Rule::Effect(_) => true,
        })
    }

    fn resolve(&self, bindings: &Bindings<'_>) -> Form {
        let operands: Vec<Operand> = self.operands.iter().filter_map(|rule| rule.resolve(bindings)).collect();
        let mut form = Form {
            mnemonic: present(bindings.words).join("."),
            effects: implied_effects(&operands),
            operands,
            takes_unified: self.operands.iter().any(|rule| rule.takes_unified(bindings)),
            targets: Targets::ALL,
            version: Version::OLDEST,
        };
        for rule in self.rules_in_force(bindings) {
            match *rule {
                Rule::Needs(targets, version) => {
                    form.targets = form.targets.and(targets);
                    form.version = form.version.max(version);
                }
                Rule::Effect(effect) => add_effect(&mut form.effects, effect),
                Rule::Require(_) => {}
            }
        }
        form
    }
}

/// The syntax line, as in `mul.(hi|lo){.sat}.<type>`.
impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let position = |choice: &Choice| {
            let words = match (choice.words.as_slice(), choice.abbreviation()) {
                ([word], _) => word.clone(),
                (_, Some(name)) => format!("<{name}>"),
                (many, None) => format!("({})", many.join("|")),
            };
            if choice.optional { format!("{{.{words}}}") } else { format!(".{words}") }
        };
        f.write_str(&self.choices.iter().map(position).collect::<String>()[1..])
    }
}

fn implied_effects(operands: &[Operand]) -> Effects {
    // An instruction with no result is there for what else it does.
    let mut effects = Effects { volatile: true, ..Effects::default() };
    for Operand { role, shape, .. } in operands {
        match shape {
            Shape::Address { .. } => {
                effects.reads_memory |= *role != Role::Out;
                effects.writes_memory |= *role != Role::In;
            }
            Shape::Label => effects.volatile = false,
            _ => effects.volatile &= *role == Role::In,
        }
    }
    effects.volatile |= effects.writes_memory;
    effects
}

fn add_effect(effects: &mut Effects, effect: Effect) {
    match effect {
        Effect::Safe => effects.safe = true,
        Effect::Unsafe => effects.safe = false,
        Effect::Stack => effects.uses_stack = true,
        Effect::Volatile => effects.volatile = true,
        Effect::Convergent => (effects.convergent, effects.volatile) = (true, true),
        Effect::Clobber => (effects.reads_memory, effects.writes_memory, effects.volatile) = (true, true, true),
        Effect::CarryIn => effects.reads_carry = true,
        Effect::CarryOut => effects.writes_carry = true,
        Effect::Stops => (effects.stops, effects.volatile) = (true, true),
    }
}
