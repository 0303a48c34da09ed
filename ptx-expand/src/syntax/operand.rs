//! Operands: values, vectors, addresses and pairs.

use proc_macro2::{Delimiter, Group, Span, TokenTree};
use ptx_isa::Role;

use super::{Cursor, Element, Operand, OperandExpr, OperandKind, Unrolled, rust};
use crate::error::{Range, Result, bail};
use crate::rust_types;
use crate::tokens::stream;

pub(super) fn parse(cursor: &mut Cursor) -> Result<Operand> {
    let first = parse_single(cursor, ",|")?;
    if !cursor.eat("|") {
        return Ok(first);
    }
    let second = parse_single(cursor, ",|")?;
    let range = Range { first: first.range.first, last: second.range.last };
    Ok(Operand { kind: OperandKind::Pair(Box::new([first, second])), range })
}

/// Parses an operand that is no pair, stopping at any of the punctuation in `ends`.
fn parse_single(cursor: &mut Cursor, ends: &str) -> Result<Operand> {
    refuse_foreign_spelling(cursor)?;
    let start = cursor.position;
    let kind = if let Some(group) = cursor.group(Delimiter::Brace) {
        OperandKind::Vector(parse_elements(&mut cursor.enter(&group)?)?)
    } else if let Some(group) = cursor.group(Delimiter::Bracket) {
        let unified = cursor.eat(".").then(|| cursor.span());
        if unified.is_some() && !cursor.eat("unified") {
            return Err(cursor.expected("`unified`, or a Rust array in parentheses"));
        }
        parse_address(&mut cursor.enter(&group)?, unified)?
    } else if cursor.eat("_") {
        OperandKind::Sink
    } else if let Some((role, group)) = marking(cursor) {
        cursor.position += 2;
        parse_marked(role, &mut cursor.enter(&group)?)?
    } else {
        OperandKind::Value(OperandExpr::parse(cursor, ends)?)
    };
    Ok(Operand { kind, range: cursor.range_since(start) })
}

/// Catches the habits of CUDA C and of `asm!`.
fn refuse_foreign_spelling(cursor: &Cursor) -> Result<()> {
    let range = |last: &TokenTree| Range { first: cursor.span(), last: last.span() };
    match (cursor.peek(), cursor.peek_at(1), cursor.peek_at(2)) {
        (_, Some(number @ TokenTree::Literal(_)), _) if cursor.at("%") => {
            bail!(
                range(number),
                "`ptx!` has no numbered operands; write the Rust variable itself here, as in `add.u32 d, a, b;`"
            )
        }
        (_, Some(_), Some(TokenTree::Ident(name))) if cursor.at("%%") => {
            bail!(cursor.span(), "`ptx!` needs no escape here; write `%{name}`")
        }
        (Some(TokenTree::Literal(constraint)), Some(last @ TokenTree::Group(value)), _)
            if constraint.to_string().starts_with('"') =>
        {
            bail!(range(last), "`ptx!` picks the constraint itself; write just `{}`", value.stream())
        }
        (Some(TokenTree::Ident(direction)), Some(TokenTree::Group(_)), Some(last @ TokenTree::Ident(value)))
            if ["in", "out", "inout", "lateout", "inlateout"].iter().any(|word| direction == word) && value != "as" =>
        {
            bail!(range(last), "`ptx!` picks the direction and register class itself; write just `{value}`")
        }
        _ => Ok(()),
    }
}

/// The role and the parentheses of `out(d: u32)`. Without the `:`, it is a call.
fn marking(cursor: &Cursor) -> Option<(Role, Group)> {
    let group = cursor.group_at(1, Delimiter::Parenthesis)?;
    let roles = [("in", Role::In), ("out", Role::Out), ("inout", Role::InOut)];
    let (_, role) = roles.into_iter().find(|(word, _)| cursor.at(word))?;
    let mut inside = cursor.enter(group).ok()?;
    (role == Role::In || (OperandExpr::parse(&mut inside, "").is_ok() && inside.at(":"))).then(|| (role, group.clone()))
}

fn parse_marked(role: Role, cursor: &mut Cursor) -> Result<OperandKind> {
    let expr = OperandExpr::parse(cursor, "")?;
    if !cursor.eat(":") || cursor.at_end() {
        return Err(cursor.expected("`:` and a Rust type, as in `in(a: u32)`"));
    }
    let (ty, unread) = rust::prefix(cursor.rest(), &stream)?;
    match rust_types::register_type(&ty).filter(|_| unread == 0) {
        Some(ty) => Ok(OperandKind::Marked { role, expr, ty }),
        None => bail!(
            Range::of(cursor.rest()),
            "no register holds this type; write `bool`, an integer, a float, a raw pointer or `SharedPtr<_>`"
        ),
    }
}

fn parse_elements(cursor: &mut Cursor) -> Result<Vec<Element>> {
    let mut elements = Vec::new();
    while !cursor.at_end() {
        if let Some(unrolled) = Unrolled::parse(cursor, &mut parse_elements)? {
            elements.push(Element::Unrolled(unrolled));
            cursor.eat(",");
        } else {
            elements.push(Element::One(parse(cursor)?));
            cursor.comma_or_end("`,`")?;
        }
    }
    Ok(elements)
}

fn parse_address(cursor: &mut Cursor, unified: Option<Span>) -> Result<OperandKind> {
    let base = Box::new(parse_single(cursor, ",+-")?);
    // What binds more loosely than a sum would take the base in too.
    let offset = if cursor.eat("+") || cursor.at("-") { Some(OperandExpr::parse(cursor, ",<>&^|")?) } else { None };
    cursor.comma_or_end("`+`, `-` or `]`")?;
    Ok(OperandKind::Address { base, offset, rest: cursor.comma_separated(parse)?, unified })
}
