//! Reads the table's notation, which `table/README.md` describes.

mod expr;
mod lexer;
mod operand;
mod pattern;

pub(crate) use expr::{Bindings, Expr};
pub(crate) use operand::OperandRule;
pub(crate) use pattern::expand;

use crate::{Row, Target, Targets, Version};
use lexer::Lexer;

type Result<T> = std::result::Result<T, String>;

/// An entry, less its names.
#[derive(Default)]
pub(crate) struct Body {
    pub about: &'static str,
    pub refusal: Option<&'static str>,
    pub rows: Vec<Row>,
}

#[derive(Clone)]
pub(crate) enum Rule {
    Require(Expr),
    Needs(Targets, Version),
    Effect(Effect),
}

#[derive(Clone, Copy)]
pub(crate) enum Effect {
    Safe,
    Unsafe,
    Volatile,
    Convergent,
    Clobber,
    CarryIn,
    CarryOut,
    Stops,
    Stack,
}

/// The definitions and rules in force: those of the file, then the entry's, then one row's.
#[derive(Clone, Default)]
struct Scope {
    sets: Vec<(&'static str, Vec<String>)>,
    lets: Vec<(&'static str, &'static str)>,
    ordered: Vec<Vec<String>>,
    /// The operand lists of rows that state none.
    operands: Vec<&'static str>,
    /// Named pieces of operand lists.
    parts: Vec<(&'static str, &'static str)>,
    /// The names of some operands, and the flags that they have only because of ptxas.
    quirks: Vec<(&'static str, &'static str)>,
    /// Kept as text until the row is whole, since a row may redefine the names that they use.
    rules: Vec<(&'static str, &'static str)>,
}

impl Scope {
    fn set(&self, name: &str) -> Result<&[String]> {
        let found = self.sets.iter().rev().find(|set| set.0 == name);
        found.map(|set| set.1.as_slice()).ok_or_else(|| format!("`${name}` is not defined"))
    }

    fn definition(&self, name: &str) -> Option<&'static str> {
        self.lets.iter().rev().find(|known| known.0 == name).map(|known| known.1)
    }

    fn part(&self, name: &str) -> Option<&'static str> {
        self.parts.iter().rev().find(|known| known.0 == name).map(|known| known.1)
    }

    fn quirks_of(&self, operand: &str) -> impl Iterator<Item = &'static str> {
        self.quirks.iter().filter(move |(names, _)| names.split(' ').any(|name| name == operand)).map(|quirk| quirk.1)
    }

    /// The words of a list such as `$int f32 x<1..4>`.
    fn words<'a>(&self, list: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
        let mut words = Vec::new();
        for item in list {
            match item.strip_prefix('$') {
                Some(name) => words.extend_from_slice(self.set(name)?),
                None => expand(item, &mut words),
            }
        }
        Ok(words)
    }

    /// Takes in a line, unless it is a row.
    fn absorb(&mut self, first: &'static str, rest: &'static str) -> Result<bool> {
        match (first, first.strip_prefix('$').zip(rest.strip_prefix('='))) {
            (_, Some((name, list))) => self.sets.push((name, self.words(list.split_whitespace())?)),
            ("let" | "part", _) => {
                let (name, value) = rest.split_once('=').ok_or_else(|| format!("expected `{first} $name = …`"))?;
                let known = if first == "let" { &mut self.lets } else { &mut self.parts };
                known.push((name.trim().trim_start_matches('$'), value));
            }
            ("waived", _) => {}
            ("quirk", _) => {
                let (keyword, text) = rest.split_once(' ').unwrap_or((rest, ""));
                if !self.absorb(keyword, text)? {
                    self.quirks.push(rest.split_once(": ").ok_or("expected a rule, or `operand: flag`")?);
                }
            }
            ("ordered", _) => self.ordered.push(self.words(rest.split_whitespace())?),
            ("operands", _) => self.operands.push(rest),
            ("require" | "forbid" | "needs" | "effects", _) => self.rules.push((first, rest)),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn row(&self, names: &[String], pattern: &'static str, operands: &'static str) -> Result<Row> {
        let mut rules = Vec::new();
        for &(keyword, text) in &self.rules {
            self.rule(keyword, text, &mut rules).map_err(|error| format!("{error}, in `{keyword} {text}`"))?;
        }
        Ok(Row {
            pattern,
            choices: pattern::parse(pattern, self)?,
            names: names.to_vec(),
            ordered: self.ordered.clone(),
            operands: Lexer::parse_all(operands, self, operand::parse_list)?,
            rules,
        })
    }

    fn rule(&self, keyword: &str, text: &'static str, rules: &mut Vec<(Rule, Option<Expr>)>) -> Result<()> {
        let expression = |text: &'static str| Lexer::parse_all(text, self, Expr::parse);
        let (text, condition) = match text.split_once(" if ") {
            Some((text, condition)) => (text, Some(expression(condition)?)),
            None => (text, None),
        };
        let stated = match keyword {
            "require" => vec![Rule::Require(expression(text)?)],
            "forbid" => vec![Rule::Require(Expr::Not(Box::new(expression(text)?)))],
            "needs" => vec![needs(text)?],
            _ => text.split_whitespace().map(effect).collect::<Result<_>>()?,
        };
        for rule in stated {
            rules.push((rule, condition.clone()));
        }
        Ok(())
    }
}

fn needs(text: &str) -> Result<Rule> {
    let (targets, version) = match text.split_once("ptx ") {
        Some((targets, version)) => (targets, version.trim().parse()?),
        None => (text, Version::OLDEST),
    };
    let lowest: Vec<Target> = targets.split_whitespace().map(str::parse).collect::<Result<_>>()?;
    Ok(Rule::Needs(if lowest.is_empty() { Targets::ALL } else { Targets::implying(&lowest) }, version))
}

fn effect(name: &str) -> Result<Rule> {
    Ok(Rule::Effect(match name {
        "safe" => Effect::Safe,
        "unsafe" => Effect::Unsafe,
        "volatile" => Effect::Volatile,
        "convergent" => Effect::Convergent,
        "clobber" => Effect::Clobber,
        "carry_in" => Effect::CarryIn,
        "carry_out" => Effect::CarryOut,
        "stops" => Effect::Stops,
        "stack" => Effect::Stack,
        _ => return Err(format!("unknown effect `{name}`")),
    }))
}

/// The lines of `text` that say something, each as its first word and the rest. A line that ends in `\` goes on.
fn lines(text: &'static str) -> Vec<(&'static str, &'static str)> {
    let (mut found, mut start, mut end) = (Vec::new(), 0, 0);
    for physical in text.split_inclusive('\n') {
        end += physical.len();
        if physical.trim_end().ends_with('\\') {
            continue;
        }
        let line = text[start..end].trim();
        start = end;
        if !line.is_empty() && !line.starts_with('#') {
            let (first, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            found.push((first, rest.trim_start()));
        }
    }
    found
}

/// Parses one entry, under its file's preamble.
pub(crate) fn parse(names: &[String], preamble: &'static str, text: &'static str) -> Result<Body> {
    let mut body = Body::default();
    let mut shared = Scope::default();
    let mut rows: Vec<(&'static str, &'static str, Scope)> = Vec::new();
    for (first, rest) in lines(preamble).into_iter().chain(lines(text)) {
        let scope = rows.last_mut().map_or(&mut shared, |row| &mut row.2);
        match first {
            "about" => body.about = rest,
            "refused" => body.refusal = Some(rest),
            _ if scope.absorb(first, rest)? => {}
            _ => rows.push((first, rest, shared.clone())),
        }
    }
    for (pattern, operands, scope) in rows {
        let inherits = operands.is_empty() && !scope.operands.is_empty();
        for &operands in if inherits { &scope.operands[..] } else { std::slice::from_ref(&operands) } {
            body.rows.push(scope.row(names, pattern, operands).map_err(|error| format!("row `{pattern}`: {error}"))?);
        }
    }
    Ok(body)
}
