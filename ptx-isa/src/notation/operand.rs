//! Operand lists such as `out {d}: $type * 4 sink, [a]: $space, policy: b64 if .L2::cache_hint`.

use super::lexer::Lexer;
use super::{Bindings, Expr, Result, pattern};
use crate::{Operand, Role, Shape, Slot, Source, Space, Type, Values};

/// An operand as a row states it, before a mnemonic fixes its type and length.
pub(crate) struct OperandRule {
    name: &'static str,
    role: Role,
    optional: bool,
    /// Its type, or the state space of an address.
    ty: Expr,
    outline: Outline,
    /// Each flag, and the condition under which it holds.
    flags: Vec<(Flag, Option<Expr>)>,
    second: Option<Box<OperandRule>>,
    condition: Option<Expr>,
}

enum Outline {
    Scalar,
    /// The length, and the first elements where they differ from the others.
    Vector(Expr, Vec<OperandRule>),
    Address(Vec<OperandRule>),
}

enum Flag {
    Source(Source),
    Values(Values),
    Below(Expr),
    Selectors(Vec<String>),
    Sink,
    Kept,
    Wider,
    Loose,
    Integral,
    Padded,
    Special,
    Negatable,
    Bare,
    Unbraced,
    Unified,
}

pub(super) fn parse_list(lexer: &mut Lexer<'_>) -> Result<Vec<OperandRule>> {
    let mut operands = Vec::new();
    while !matches!(lexer.peek(), "" | "]" | "}") {
        if !operands.is_empty() {
            lexer.expect(",")?;
        }
        let roles = [("out", Role::Out), ("inout", Role::InOut)];
        let role = roles.into_iter().find(|(keyword, _)| lexer.eat(keyword)).map(|(_, role)| role);
        if let Some(text) = lexer.peek().strip_prefix('$').and_then(|name| lexer.scope.part(name)) {
            lexer.take();
            let part = Lexer::parse_all(text, lexer.scope, parse_list)?;
            operands.extend(part.into_iter().map(|rule| OperandRule { role: role.unwrap_or(rule.role), ..rule }));
            continue;
        }
        let mut operand = parse_one(lexer, role.unwrap_or(Role::In))?;
        if lexer.eat("|") {
            operand.second = Some(Box::new(parse_one(lexer, operand.role)?));
        }
        if lexer.eat("if") {
            operand.condition = Some(Expr::parse(lexer)?);
        }
        operands.push(operand);
    }
    Ok(operands)
}

fn parse_one(lexer: &mut Lexer<'_>, role: Role) -> Result<OperandRule> {
    let (is_vector, is_address) = (lexer.eat("{"), lexer.eat("["));
    if !lexer.at_word() {
        return Err(format!("expected an operand's name, found `{}`", lexer.peek()));
    }
    let mut leading = if is_vector { parse_list(lexer)? } else { Vec::new() };
    let name = leading.pop().map_or_else(|| lexer.take(), |last| last.name);
    let mut outline = Outline::Scalar;
    if is_address {
        lexer.eat(",");
        outline = Outline::Address(parse_list(lexer)?);
        lexer.expect("]")?;
    } else if is_vector {
        lexer.expect("}")?;
    }
    let optional = lexer.eat("?");
    let default = Expr::Variable(if is_address { "space" } else { "type" });
    let ty = if lexer.eat(":") { Expr::parse_primary(lexer)? } else { default };
    if is_vector {
        lexer.expect("*")?;
        outline = Outline::Vector(Expr::parse_primary(lexer)?, leading);
    }
    let mut flags = parse_flags(lexer)?;
    if flags.iter().any(|(flag, _)| matches!(flag, Flag::Kept | Flag::Loose | Flag::Integral | Flag::Padded)) {
        return Err(format!("the manual has no such flag; give it to `{name}` in a `quirk` line"));
    }
    for text in lexer.scope.quirks_of(name) {
        flags.extend(Lexer::parse_all(text, lexer.scope, parse_flags)?);
    }
    Ok(OperandRule { name, role, optional, ty, outline, flags, second: None, condition: None })
}

fn parse_flags(lexer: &mut Lexer<'_>) -> Result<Vec<(Flag, Option<Expr>)>> {
    let mut flags = Vec::new();
    while lexer.at_word() {
        let flag = parse_flag(lexer)?;
        flags.push((flag, if lexer.peek() == "(" { Some(Expr::parse_primary(lexer)?) } else { None }));
    }
    Ok(flags)
}

fn parse_flag(lexer: &mut Lexer<'_>) -> Result<Flag> {
    Ok(match lexer.take() {
        "const" => Flag::Source(Source::Constant),
        "reg" => Flag::Source(Source::Register),
        "in" => Flag::Values(parse_values(lexer)?),
        "below" => Flag::Below(Expr::parse_primary(lexer)?),
        "select" => Flag::Selectors(lexer.words()?),
        "sink" => Flag::Sink,
        "kept" => Flag::Kept,
        "wider" => Flag::Wider,
        "loose" => Flag::Loose,
        "integral" => Flag::Integral,
        "padded" => Flag::Padded,
        "special" => Flag::Special,
        "negatable" => Flag::Negatable,
        "bare" => Flag::Bare,
        "unbraced" => Flag::Unbraced,
        "unified" => Flag::Unified,
        other => return Err(format!("unknown flag `{other}`")),
    })
}

fn parse_values(lexer: &mut Lexer<'_>) -> Result<Values> {
    let mut runs = Vec::new();
    loop {
        let sign = if lexer.eat("-") { -1 } else { 1 };
        let single = lexer.peek().parse::<i128>().ok().map(|value| (sign * value, sign * value, 1));
        match single.or_else(|| pattern::range(lexer.peek().trim_matches(['<', '>']))) {
            Some(run) => runs.push(run),
            None if runs.is_empty() => return Err("expected numbers after `in`".into()),
            None => return Ok(Values(runs)),
        }
        lexer.take();
    }
}

impl OperandRule {
    /// Adds the names of the parts of `operands` that may be left out.
    pub fn optional_names(operands: &[Self], names: &mut Vec<&'static str>) {
        for operand in operands {
            if operand.optional {
                names.push(operand.name);
            }
            if let Outline::Address(rest) = &operand.outline {
                Self::optional_names(rest, names);
            }
            if let Some(second) = &operand.second {
                Self::optional_names(std::slice::from_ref(second), names);
            }
        }
    }

    /// The operand under `bindings`, if it is present there.
    ///
    /// # Panics
    ///
    /// If the row computes a type that doesn't exist. A test resolves every row, so users never see this.
    pub fn resolve(&self, bindings: &Bindings<'_>) -> Option<Operand> {
        if !self.is_present(bindings) {
            return None;
        }
        let ty = self.ty.word(bindings);
        let shape = match &self.outline {
            Outline::Scalar if self.name == "_" => Shape::Sink,
            Outline::Scalar if ty == "label" => Shape::Label,
            Outline::Scalar => Shape::Scalar(self.slot(ty, bindings)),
            Outline::Vector(len, _)
                if len.number(bindings) == 1 && self.flags(bindings).any(|flag| matches!(flag, Flag::Unbraced)) =>
            {
                Shape::Scalar(self.slot(ty, bindings))
            }
            Outline::Vector(len, leading) => {
                let len = len.number(bindings) as usize;
                let bare = len == 1 && self.flags(bindings).any(|flag| matches!(flag, Flag::Bare));
                let leading = leading.iter().filter(|element| element.is_present(bindings));
                let leading = leading.map(|element| element.slot(element.ty.word(bindings), bindings)).collect();
                Shape::Vector { slot: self.slot(ty, bindings), leading, len, bare }
            }
            Outline::Address(rest) => Shape::Address {
                space: Space::named(if ty.is_empty() { "generic" } else { ty })
                    .unwrap_or_else(|| panic!("`{ty}` is not a state space, in {:?}", bindings.words)),
                rest: rest.iter().filter_map(|operand| operand.resolve(bindings)).collect(),
            },
        };
        let first = Operand { name: self.name, role: self.role, shape };
        Some(match self.second.as_ref().and_then(|second| second.resolve(bindings)) {
            Some(second) => Operand { name: self.name, role: self.role, shape: Shape::Pair(Box::new([first, second])) },
            None => first,
        })
    }

    /// Whether this is an address that `.unified` may follow.
    pub fn takes_unified(&self, bindings: &Bindings<'_>) -> bool {
        self.flags(bindings).any(|flag| matches!(flag, Flag::Unified))
    }

    fn is_present(&self, bindings: &Bindings<'_>) -> bool {
        let left_out = self.optional && !bindings.given.contains(&self.name);
        !left_out && self.condition.as_ref().is_none_or(|condition| condition.holds(bindings))
    }

    fn flags<'a>(&'a self, bindings: &'a Bindings<'_>) -> impl Iterator<Item = &'a Flag> {
        let holding = self.flags.iter().filter(|(_, condition)| condition.as_ref().is_none_or(|c| c.holds(bindings)));
        holding.map(|(flag, _)| flag)
    }

    fn slot(&self, ty: &str, bindings: &Bindings<'_>) -> Slot {
        let ty = Type::named(ty).unwrap_or_else(|| panic!("`{ty}` is not a type, in {:?}", bindings.words));
        let mut slot = Slot::new(ty);
        if self.role != Role::In {
            slot.source = Source::Register;
        }
        for flag in self.flags(bindings) {
            match flag {
                Flag::Source(source) => slot.source = *source,
                Flag::Values(values) => slot.values = Some(values.clone()),
                Flag::Below(end) => slot.values = Some(Values(vec![(0, i128::from(end.number(bindings)) - 1, 1)])),
                Flag::Selectors(selectors) => slot.selectors.clone_from(selectors),
                Flag::Sink => slot.sink = true,
                Flag::Kept => slot.sink = false,
                Flag::Wider => slot.wider = true,
                Flag::Loose => slot.loose = true,
                Flag::Integral => slot.integral = true,
                Flag::Padded => slot.padded = true,
                Flag::Special => slot.special = true,
                Flag::Negatable => slot.negatable = true,
                Flag::Bare | Flag::Unbraced | Flag::Unified => {}
            }
        }
        slot
    }
}
