//! The syntax of a listing, which the crate's documentation describes.

use ptx_isa::Gather;

/// One instruction.
pub(crate) struct Line {
    pub guard: Option<Term>,
    pub mnemonic: &'static str,
    pub operands: Vec<Written>,
}

/// One operand.
pub(crate) enum Written {
    Scalar(Term),
    Vector(Vec<Term>),
    Pair(Term, Term),
    Address { base: Term, offset: Term },
}

/// One value.
#[derive(Clone, Copy)]
pub(crate) enum Term {
    Register { index: usize, inverted: bool, negated: bool, selector: Option<&'static str> },
    Immediate(i128),
    Special(&'static str),
    Sink,
}

impl Line {
    pub fn parse(text: &'static str) -> Option<Self> {
        let text = text.trim();
        let (guard, text) = match text.strip_prefix('@') {
            Some(guarded) => {
                let (guard, rest) = guarded.split_once(' ')?;
                (Some(Term::parse(guard)?), rest)
            }
            None => (None, text),
        };
        let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
        let operands = operands.split_terminator(", ").map(Written::parse).gather_all()?;
        Some(Self { guard, mnemonic, operands })
    }
}

impl Written {
    fn parse(text: &'static str) -> Option<Self> {
        if let Some(elements) = text.strip_prefix('{') {
            elements.strip_suffix('}')?.split(' ').map(Term::parse).gather_all().map(Self::Vector)
        } else if let Some(inside) = text.strip_prefix('[') {
            // What may follow the offset belongs to textures and tensors, which have no model.
            let (base, offset) = inside.split([' ', ']']).next()?.split_once('+')?;
            Some(Self::Address { base: Term::parse(base)?, offset: Term::parse(offset)? })
        } else if let Some((first, second)) = text.split_once('|') {
            Some(Self::Pair(Term::parse(first)?, Term::parse(second)?))
        } else {
            Term::parse(text).map(Self::Scalar)
        }
    }
}

impl Term {
    pub fn register(index: usize) -> Self {
        Self::Register { index, inverted: false, negated: false, selector: None }
    }

    fn parse(text: &'static str) -> Option<Self> {
        if let Some(name) = text.trim_start_matches(['!', '-']).strip_prefix('r') {
            let (index, selector) = name.split_once('.').map_or((name, None), |(index, part)| (index, Some(part)));
            let (inverted, negated) = (text.starts_with('!'), text.starts_with('-'));
            Some(Self::Register { index: index.parse().ok()?, inverted, negated, selector })
        } else if text.starts_with('%') {
            Some(Self::Special(text))
        } else if text == "_" {
            Some(Self::Sink)
        } else {
            text.parse().ok().map(Self::Immediate)
        }
    }
}
