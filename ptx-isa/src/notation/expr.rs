//! The expressions in which rows state conditions, and compute types and lengths.

use super::Result;
use super::lexer::Lexer;
use crate::{Choice, Type};

/// What expressions are evaluated against: one mnemonic, and one selection of the optional operands.
pub(crate) struct Bindings<'a> {
    pub choices: &'a [Choice],
    /// The word at each of `choices`, or `""`.
    pub words: &'a [&'a str],
    pub given: Vec<&'static str>,
}

#[derive(Clone)]
pub(crate) enum Expr {
    Number(i64),
    Word(&'static str),
    Variable(&'static str),
    Has(&'static str),
    Given(&'static str),
    Not(Box<Expr>),
    Member(Box<Expr>, Vec<String>),
    Call(Function, Box<Expr>),
    Binary(&'static str, Box<[Expr; 2]>),
    Choose(Box<[Expr; 3]>),
}

#[derive(Clone, Copy)]
pub(crate) enum Function {
    Bits,
    Wide,
    Packed,
    Number,
    /// The number after this letter in a shape.
    Dimension(char),
}

/// Truth is a number, as in C. An absent word is `""`, and false.
#[derive(Clone, Copy, PartialEq)]
enum Value<'a> {
    Number(i64),
    Word(&'a str),
}

/// Binary operators, from the loosest to the tightest.
const PRECEDENCE: [&[&str]; 5] = [&["|"], &["&"], &["==", "!=", "<", "<=", ">", ">=", "in"], &["+", "-"], &["*", "/"]];

impl Expr {
    pub(super) fn parse(lexer: &mut Lexer<'_>) -> Result<Self> {
        let condition = Self::parse_binary(lexer, 0)?;
        if !lexer.eat("?") {
            return Ok(condition);
        }
        let yes = Self::parse(lexer)?;
        lexer.expect(":")?;
        Ok(Self::Choose(Box::new([condition, yes, Self::parse(lexer)?])))
    }

    fn parse_binary(lexer: &mut Lexer<'_>, level: usize) -> Result<Self> {
        let Some(operators) = PRECEDENCE.get(level) else {
            return Self::parse_primary(lexer);
        };
        let mut left = Self::parse_binary(lexer, level + 1)?;
        while operators.contains(&lexer.peek()) {
            left = match lexer.take() {
                "in" => Self::Member(Box::new(left), lexer.words()?),
                operator => Self::Binary(operator, Box::new([left, Self::parse_binary(lexer, level + 1)?])),
            };
        }
        Ok(left)
    }

    pub(super) fn parse_primary(lexer: &mut Lexer<'_>) -> Result<Self> {
        let is_word = lexer.at_word();
        let token = lexer.take();
        if let Some(name) = token.strip_prefix('$') {
            return match lexer.scope.definition(name) {
                Some(text) => Lexer::parse_all(text, lexer.scope, Self::parse),
                None => Ok(Self::Variable(name)),
            };
        }
        match token {
            "!" => Ok(Self::Not(Box::new(Self::parse_primary(lexer)?))),
            "(" => Self::parse_to_close(lexer),
            _ if token.starts_with('.') => Ok(Self::Has(&token[1..])),
            _ if !is_word => Err(format!("expected an expression, found `{token}`")),
            _ if lexer.eat("(") => Self::call(token, Self::parse_to_close(lexer)?),
            _ => Ok(token.parse().map_or(Self::Word(token), Self::Number)),
        }
    }

    fn parse_to_close(lexer: &mut Lexer<'_>) -> Result<Self> {
        let inner = Self::parse(lexer)?;
        lexer.expect(")").map(|()| inner)
    }

    fn call(name: &str, argument: Self) -> Result<Self> {
        let function = match (name, &argument) {
            ("given", &Self::Word(operand)) => return Ok(Self::Given(operand)),
            ("bits", _) => Function::Bits,
            ("wide", _) => Function::Wide,
            ("packed", _) => Function::Packed,
            ("number", _) => Function::Number,
            ("m", _) => Function::Dimension('m'),
            ("n", _) => Function::Dimension('n'),
            ("k", _) => Function::Dimension('k'),
            _ => return Err(format!("unknown function `{name}`")),
        };
        Ok(Self::Call(function, Box::new(argument)))
    }

    pub fn holds(&self, bindings: &Bindings<'_>) -> bool {
        !matches!(self.value(bindings), Value::Number(0) | Value::Word(""))
    }

    /// The value as a number; 0 if it is a word.
    pub fn number(&self, bindings: &Bindings<'_>) -> i64 {
        if let Value::Number(number) = self.value(bindings) { number } else { 0 }
    }

    /// The value as a word; `""` if it is a number.
    pub fn word<'a>(&self, bindings: &Bindings<'a>) -> &'a str {
        if let Value::Word(word) = self.value(bindings) { word } else { "" }
    }

    fn value<'a>(&self, bindings: &Bindings<'a>) -> Value<'a> {
        let truth = |holds: bool| Value::Number(holds.into());
        match self {
            &Self::Number(number) => Value::Number(number),
            &Self::Word(word) => Value::Word(word),
            &Self::Variable(name) => {
                let position = bindings.choices.iter().position(|choice| choice.variable == Some(name));
                Value::Word(position.map_or("", |position| bindings.words[position]))
            }
            Self::Has(word) => truth(bindings.words.contains(word)),
            Self::Given(operand) => truth(bindings.given.contains(operand)),
            Self::Not(inner) => truth(!inner.holds(bindings)),
            Self::Member(inner, words) => {
                let word = inner.word(bindings);
                truth(words.iter().any(|member| member == word))
            }
            Self::Call(function, argument) => function.apply(argument.word(bindings)),
            Self::Choose(parts) => parts[if parts[0].holds(bindings) { 1 } else { 2 }].value(bindings),
            Self::Binary(operator, sides) => {
                let [left, right] = &**sides;
                match *operator {
                    "|" => truth(left.holds(bindings) || right.holds(bindings)),
                    "&" => truth(left.holds(bindings) && right.holds(bindings)),
                    "==" => truth(left.value(bindings) == right.value(bindings)),
                    "!=" => truth(left.value(bindings) != right.value(bindings)),
                    _ => Value::Number(arithmetic(operator, left.number(bindings), right.number(bindings))),
                }
            }
        }
    }
}

fn arithmetic(operator: &str, left: i64, right: i64) -> i64 {
    match operator {
        "<" => (left < right).into(),
        "<=" => (left <= right).into(),
        ">" => (left > right).into(),
        ">=" => (left >= right).into(),
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        _ => left.checked_div(right).unwrap_or_default(),
    }
}

impl Function {
    fn apply(self, word: &str) -> Value<'static> {
        let ty = || Type::named(word);
        let name = |ty: Option<Type>| Value::Word(ty.map_or("", |ty| ty.name));
        let first_number = |text: &str| {
            let digits = text.split(|character: char| !character.is_ascii_digit()).find(|digits| !digits.is_empty());
            digits.and_then(|digits| digits.parse().ok())
        };
        match self {
            Self::Bits => Value::Number(ty().map_or(0, |ty| ty.bits.into())),
            Self::Wide => name(ty().and_then(|ty| Type::of(ty.kind, ty.bits * 2))),
            Self::Packed => name(ty().and_then(Type::packed)),
            Self::Number => Value::Number(first_number(word).unwrap_or(1)),
            Self::Dimension(letter) => {
                Value::Number(word.split_once(letter).and_then(|(_, rest)| first_number(rest)).unwrap_or_default())
            }
        }
    }
}
