//! The syntax of a listing, which the crate's documentation describes.

use crate::decode::{Argument, Selector, Value};

/// One instruction.
pub(super) struct Line {
    pub guard: Option<Value<'static>>,
    pub mnemonic: &'static str,
    pub arguments: Vec<Argument<'static>>,
}

impl Line {
    pub fn parse(text: &'static str) -> Option<Self> {
        let text = text.trim();
        let (guard, text) = match text.strip_prefix('@') {
            Some(guarded) => {
                let (guard, rest) = guarded.split_once(' ')?;
                (Some(value(guard)?), rest)
            }
            None => (None, text),
        };
        let (mnemonic, arguments) = text.split_once(' ').unwrap_or((text, ""));
        Some(Self {
            guard,
            mnemonic,
            arguments: arguments.split_terminator(", ").map(argument).collect::<Option<Vec<_>>>()?,
        })
    }
}

fn argument(text: &'static str) -> Option<Argument<'static>> {
    if let Some(elements) = text.strip_prefix('{') {
        elements.strip_suffix('}')?.split(' ').map(value).collect::<Option<Vec<_>>>().map(Argument::Vector)
    } else if let Some(inside) = text.strip_prefix('[') {
        // What may follow the offset belongs to textures and tensors, which have no model here.
        let (base, offset) = inside.split([' ', ']']).next()?.split_once('+')?;
        Some(Argument::Address { base: value(base)?, offset: value(offset)?, coordinates: Vec::new() })
    } else if let Some((first, second)) = text.split_once('|') {
        Some(Argument::Pair(value(first)?, value(second)?))
    } else {
        value(text).map(Argument::Scalar)
    }
}

fn value(text: &'static str) -> Option<Value<'static>> {
    if let Some(name) = text.trim_start_matches(['!', '-']).strip_prefix('r') {
        let (index, selector) = match name.split_once('.') {
            Some((index, selector)) => (index, Some(Selector::parse(selector)?)),
            None => (name, None),
        };
        let (inverted, negated) = (text.starts_with('!'), text.starts_with('-'));
        Some(Value::Register { index: index.parse().ok()?, inverted, negated, selector })
    } else if text.starts_with('%') {
        Some(Value::Special(text))
    } else if text == "_" {
        Some(Value::Sink)
    } else {
        text.parse().ok().map(Value::Immediate)
    }
}
