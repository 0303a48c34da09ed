//! One unary or postfix Rust expression, with an optional `as`. Registers and literals parse as such too.

use std::rc::Rc;

use proc_macro2::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};
use ptx_isa::Gather;

use super::outline::{skip, skip_head, skip_postfix};
use super::{Arithmetic, Cursor, Name, Number};
use crate::error::{Range, Result, bail};
use crate::tokens::{parenthesise, stream};

#[derive(Clone)]
pub(crate) struct Term {
    /// A leading `!` or `-`, which may be PTX's or Rust's.
    pub sign: Option<(Sign, Span)>,
    /// What follows the sign.
    pub place: Place,
    pub range: Range,
    /// The variables that the expression reads on the way, in indices and arguments, each with its fields and indices.
    pub mentions: Vec<Place>,
    /// Whether two evaluations could differ.
    pub has_call: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sign {
    Not,
    Minus,
}

/// A root, and the fields, indices and dereferences applied to it.
#[derive(Clone)]
pub(crate) struct Place {
    pub root: Root,
    pub steps: Vec<Step>,
}

#[derive(Clone)]
pub(crate) enum Root {
    Name(Name),
    Number(Number, Literal),
    /// `const { … }`.
    Constant(Group),
    /// `a::B`.
    Path(Vec<TokenTree>),
    /// Any other expression, and how it folds.
    Value(Vec<TokenTree>, Arithmetic),
}

#[derive(Clone)]
pub(crate) enum Step {
    Field(TokenTree),
    Index(Group, Arithmetic),
    Deref(Span),
}

impl Term {
    pub fn parse(cursor: &mut Cursor) -> Result<Rc<Self>> {
        // `$p` may be `!p` or `-1`, whose sign must be seen as if it were written here.
        if let Some(fragment) = cursor.group_at(0, Delimiter::None)
            && !matches!(cursor.punct_at(1), Some('.' | ':' | '?'))
            && !matches!(cursor.peek_at(1), Some(TokenTree::Group(_)))
            && !matches!(cursor.peek_at(1), Some(TokenTree::Ident(ident)) if ident == "as")
            && let mut inside = cursor.enter(fragment)?
            && matches!(inside.punct_at(0), Some('!' | '-'))
            && skip(&mut inside).is_ok()
            && inside.at_end()
        {
            cursor.open_fragment();
        }
        let start = cursor.position;
        let has_cast = skip(cursor)?;
        cursor.position = start;
        let sign = match cursor.punct_at(0) {
            _ if has_cast => None,
            Some('!') => cursor.take().map(|token| (Sign::Not, token.span())),
            Some('-') => cursor.take().map(|token| (Sign::Minus, token.span())),
            _ => None,
        };
        let place = Place::parse(cursor)?;
        let mut term = Self { sign, place, range: cursor.range_since(start), mentions: Vec::new(), has_call: false };
        for tokens in term.place.inner_tokens() {
            term.scan(tokens);
        }
        Ok(Rc::new(term))
    }

    /// Finds the mentions and calls in `tokens`.
    fn scan(&mut self, tokens: TokenStream) {
        let mut pending = vec![tokens];
        while let Some(tokens) = pending.pop() {
            let mut cursor = Cursor::new(tokens, self.range.first);
            let (mut after_joiner, mut after_value, mut derefs) = (false, false, Vec::new());
            loop {
                let (start, is_range) = (cursor.position, cursor.at(".."));
                let Some(token) = cursor.take() else { break };
                match &token {
                    TokenTree::Group(group) => {
                        self.has_call |= after_value && group.delimiter() == Delimiter::Parenthesis;
                        pending.push(group.stream());
                    }
                    TokenTree::Ident(ident) if !after_joiner && !cursor.at("::") => {
                        self.has_call |= cursor.at("!") && matches!(cursor.peek_at(1), Some(TokenTree::Group(_)));
                        let mut steps = Vec::new();
                        while let Ok(true) = parse_step(&mut cursor, &mut steps) {}
                        cursor.position = start + 1;
                        steps.append(&mut derefs);
                        self.mentions.push(Place { root: Root::Name(Name::new(ident.clone())), steps });
                    }
                    _ => {}
                }
                let sign = if let TokenTree::Punct(punct) = &token { Some(punct.as_char()) } else { None };
                match sign {
                    Some('*') if !after_value => derefs.push(Step::Deref(token.span())),
                    _ => derefs.clear(),
                }
                let is_path = sign == Some(':') && cursor.eat(":");
                cursor.position += usize::from(is_range);
                (after_joiner, after_value) =
                    (is_path || (sign == Some('.') && !is_range), matches!(sign, None | Some('>')));
            }
        }
    }
}

impl Place {
    fn parse(cursor: &mut Cursor) -> Result<Self> {
        let start = cursor.position;
        let has_cast = skip(cursor)?;
        let end = std::mem::replace(&mut cursor.position, start);
        let mut derefs = Vec::new();
        while cursor.at("*") {
            derefs.push(Step::Deref(cursor.span()));
            cursor.position += 1;
        }
        if has_cast || matches!(cursor.punct_at(0), Some('!' | '-' | '&')) {
            cursor.position = end;
            return Ok(Self::value(cursor.since(start)));
        }
        let head = cursor.position;
        let mut place = Self::parse_head(cursor)?;
        while cursor.position < end {
            if !parse_step(cursor, &mut place.steps)? {
                // Only the last call matters: all before it is one value.
                skip_postfix(cursor)?;
                place = Self { root: Root::Path(Vec::new()), steps: Vec::new() };
                let called = cursor.position;
                while cursor.position < end && parse_step(cursor, &mut place.steps)? {}
                if cursor.position >= end {
                    place.root = Self::value(&cursor.since(head)[..called - head]).root;
                }
            }
        }
        while let Some(deref) = derefs.pop() {
            place.steps.push(deref);
        }
        Ok(place)
    }

    fn parse_head(cursor: &mut Cursor) -> Result<Self> {
        let start = cursor.position;
        skip_head(cursor)?;
        let root = match cursor.since(start) {
            [TokenTree::Literal(literal)] => match Number::parse(literal)? {
                Some(number) => Root::Number(number, literal.clone()),
                None => return Ok(Self::value(cursor.since(start))),
            },
            [TokenTree::Ident(word), TokenTree::Group(block)] if word == "const" => Root::Constant(block.clone()),
            [TokenTree::Group(group)] if matches!(group.delimiter(), Delimiter::Parenthesis | Delimiter::None) => {
                return Self::parse_parenthesised(group, cursor.enter(group)?);
            }
            [TokenTree::Ident(_)] | [TokenTree::Punct(_), TokenTree::Ident(_)] => {
                cursor.position = start;
                Root::Name(Name::parse(cursor).ok_or_else(|| cursor.expected("a name"))?)
            }
            tokens @ [.., TokenTree::Ident(_)] => Root::Path(tokens.to_vec()),
            tokens => return Ok(Self::value(tokens)),
        };
        Ok(Self { root, steps: Vec::new() })
    }

    fn parse_parenthesised(group: &Group, mut inside: Cursor) -> Result<Self> {
        if matches!(skip(&mut inside), Ok(false)) && inside.at_end() {
            inside.position = 0;
            if !matches!(inside.punct_at(0), Some('!' | '-')) {
                return Self::parse(&mut inside);
            }
        }
        inside.position = 0;
        Ok(Self {
            root: Root::Value(vec![parenthesise(group)], Arithmetic::parse_rest(&mut inside)),
            steps: Vec::new(),
        })
    }

    /// rustc ignores the invisible group around a fragment that we move, so an expression gets parentheses.
    fn value(tokens: &[TokenTree]) -> Self {
        let is = |index: usize, signs: &str| matches!(tokens.get(index), Some(TokenTree::Punct(punct)) if signs.contains(punct.as_char()));
        let head = (0..tokens.len())
            .find(|&index| !is(index, "*&!-") && !matches!(&tokens[index], TokenTree::Ident(word) if word == "mut"));
        let keep = |(index, token): (usize, &TokenTree)| match token {
            TokenTree::Group(group)
                if group.delimiter() == Delimiter::None && Some(index) == head && !is(index + 1, ":!") =>
            {
                parenthesise(group)
            }
            _ => token.clone(),
        };
        Self {
            root: Root::Value(tokens.iter().enumerate().map(keep).gather(), Arithmetic::opaque(tokens)),
            steps: Vec::new(),
        }
    }

    /// The parts that are left for rustc to evaluate.
    fn inner_tokens(&self) -> Vec<TokenStream> {
        let mut parts = match &self.root {
            Root::Value(tokens, _) => vec![stream(tokens)],
            Root::Constant(block) => vec![block.stream()],
            Root::Name(_) | Root::Number(..) | Root::Path(_) => Vec::new(),
        };
        for step in &self.steps {
            if let Step::Index(group, _) = step {
                parts.push(group.stream());
            }
        }
        parts
    }

    /// The root, if it is a single name.
    pub fn name(&self) -> Option<&Name> {
        if let Root::Name(name) = &self.root { Some(name) } else { None }
    }
}

/// Parses a field or an index, if one comes next.
fn parse_step(cursor: &mut Cursor, steps: &mut Vec<Step>) -> Result<bool> {
    if let Some(group) = cursor.group(Delimiter::Bracket) {
        let index = Arithmetic::parse_rest(&mut cursor.enter(&group)?);
        steps.push(Step::Index(group, index));
        return Ok(true);
    }
    let is_method = cursor.group_at(2, Delimiter::Parenthesis).is_some()
        || (cursor.punct_at(2), cursor.punct_at(3)) == (Some(':'), Some(':'));
    match cursor.peek_at(1) {
        _ if !cursor.at(".") => return Ok(false),
        Some(field @ TokenTree::Ident(_)) if !is_method => steps.push(Step::Field(field.clone())),
        // `v.0.1` ends in one literal.
        Some(TokenTree::Literal(literal)) => {
            for position in literal.to_string().split('.') {
                let Ok(position) = position.parse() else {
                    bail!(literal.span(), "expected the name or number of a field")
                };
                let mut field = Literal::u32_unsuffixed(position);
                field.set_span(literal.span());
                steps.push(Step::Field(field.into()));
            }
        }
        _ => return Ok(false),
    }
    cursor.position += 2;
    Ok(true)
}
