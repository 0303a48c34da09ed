//! Statements: declarations, labels, scopes, loops and instructions.

use proc_macro2::{Delimiter, TokenTree};
use ptx_isa::{Space, Type, nearest, one_of};

use super::{
    Arithmetic, Cursor, Declaration, Instruction, Layout, Mnemonic, Name, OperandExpr, Statement, Unrolled, operand,
    rust,
};
use crate::error::{Error, Range, Result, bail};
use crate::tokens::stream;

/// Parses statements to the end, going on after the `;` of any that fails.
pub(super) fn parse_all(cursor: &mut Cursor, errors: &mut Vec<Error>) -> Vec<Statement> {
    let mut statements = Vec::new();
    while !cursor.at_end() {
        if !cursor.eat(";")
            && let Err(error) = parse_one(cursor, &mut statements, errors)
        {
            errors.push(error);
            while !cursor.eat(";") && cursor.take().is_some() {}
        }
    }
    statements
}

fn parse_one(cursor: &mut Cursor, statements: &mut Vec<Statement>, errors: &mut Vec<Error>) -> Result<()> {
    cursor.open_fragment();
    let start = cursor.position;
    if let Some(group) = cursor.group(Delimiter::Brace) {
        statements.push(Statement::Scope(parse_all(&mut cursor.enter(&group)?, errors)));
    } else if let Some(unrolled) = Unrolled::parse(cursor, &mut |body| Ok(parse_all(body, errors)))? {
        statements.push(Statement::Unrolled(unrolled));
    } else if cursor.eat(".") {
        parse_declarations(cursor, statements)?;
    } else if let Some(name) = Name::parse(cursor).filter(|_| cursor.at(":") && !cursor.at("::")) {
        cursor.position += 1;
        cursor.note(|notes| notes.declared.extend([name.ident.to_string()]));
        statements.push(Statement::Label(name));
    } else {
        cursor.position = start;
        statements.push(Statement::Instruction(parse_instruction(cursor)?));
    }
    Ok(())
}

/// Parses what follows the `.` of `.reg .u32 a, t<4>;`.
fn parse_declarations(cursor: &mut Cursor, statements: &mut Vec<Statement>) -> Result<()> {
    let directive = parse_mnemonic(cursor)?;
    let words: Vec<&str> = directive.text.split('.').collect();
    let (len, ty) = match words[..] {
        ["reg", "v2", ty] => (Some(2), ty),
        ["reg", "v4", ty] => (Some(4), ty),
        ["reg", ty] => (None, ty),
        ["reg", ..] => bail!(directive.range, "`.reg` takes one type, as in `.reg .u32 t;`"),
        ["shared" | "extern", ..] => {
            bail!(
                directive.words[0],
                "inlining would duplicate a variable declared here; use `shared!`, and pass its `SharedPtr` in"
            )
        }
        [space, ..] if Space::named(space).is_some() => {
            bail!(
                directive.words[0],
                "only registers can be declared here; make it a Rust variable, and pass a pointer in"
            )
        }
        _ => bail!(directive.words[0], "`.{}` is not allowed here; the only directive in `ptx!` is `.reg`", words[0]),
    };
    let ty = Type::named(ty)
        .filter(|ty| ty.is_declarable())
        .ok_or_else(|| undeclarable(ty, directive.words[words.len() - 1]))?;
    loop {
        let name =
            Name::parse(cursor).filter(|name| name.text != "_").ok_or_else(|| cursor.expected("a register's name"))?;
        let mut layout = len.map_or(Layout::Single, Layout::Vector);
        if len.is_none() && cursor.eat("<") {
            let (count, range) = rust::expression(cursor, ">", &stream)?;
            layout = Layout::Array(Arithmetic::new(&count), range);
            cursor.expect(">")?;
        }
        cursor.note(|notes| notes.declared.extend([name.ident.to_string()]));
        statements.push(Statement::Declare(Declaration { name, ty, layout }));
        if cursor.at(";") || cursor.at_end() {
            return Ok(());
        }
        cursor.comma_or_end("`,` or `;`")?;
    }
}

fn undeclarable(word: &str, range: Range) -> Error {
    let declarable: Vec<&str> = Type::all().filter(|ty| ty.is_declarable()).map(|ty| ty.name).collect();
    let advice = match (Type::named(word), nearest(word, &declarable)) {
        (Some(ty), _) => format!("write `.b{}`", ty.bits.next_multiple_of(8)),
        (None, Some(guess)) => format!("did you mean `.{guess}`?"),
        (None, None) => format!("expected {}", one_of(declarable.iter().map(|ty| format!("`.{ty}`")))),
    };
    Error::new(range, format!("there are no `.{word}` registers; {advice}"))
}

fn parse_instruction(cursor: &mut Cursor) -> Result<Instruction> {
    let (mut unchecked, mut holds) = (false, Vec::new());
    while cursor.eat("#") {
        let group = cursor.group(Delimiter::Bracket).ok_or_else(|| cursor.expected("`[`"))?;
        let mut attribute = cursor.enter(&group)?;
        attribute.open_fragment();
        match (attribute.ident(), attribute.group(Delimiter::Parenthesis), attribute.at_end()) {
            (Some(name), None, true) if name == "unchecked" => unchecked = true,
            (Some(name), Some(list), true) if name == "holds" => {
                holds.extend(attribute.enter(&list)?.comma_separated(|list| OperandExpr::parse(list, ","))?)
            }
            (Some(name), ..) if name == "doc" => {
                bail!(group.span(), "there is nothing to document here; write `//` for a comment")
            }
            _ => bail!(group.span(), "expected `#[unchecked]` or `#[holds(…)]`"),
        }
    }
    let guard = if cursor.eat("@") { Some(OperandExpr::parse(cursor, ",")?) } else { None };
    if let Some(TokenTree::Literal(literal)) = cursor.peek()
        && let Some(text) = literal.to_string().split('"').nth(1)
    {
        let is_example = text.len() < 60 && !text.contains(['%', '{', '\\', '\n']);
        let example = if is_example { text } else { "add.u32 d, a, b;" };
        bail!(
            literal.span(),
            "`ptx!` takes bare PTX, with Rust variables as operands; write it without quotes: `ptx! {{ {example} }}`"
        );
    }
    let mnemonic = parse_mnemonic(cursor)?;
    cursor.note(|notes| notes.mnemonics.push((mnemonic.text.clone(), mnemonic.words.clone())));
    let mut operands = Vec::new();
    while !cursor.at_end() && !cursor.at(";") {
        operands.push(operand::parse(cursor)?);
        if !cursor.at(";") {
            cursor.comma_or_end("`,` or `;`")?;
        }
    }
    Ok(Instruction { unchecked, holds, guard, mnemonic, operands })
}

/// Joins tokens for as long as `.` or `::` stands between them. Only then are words split: `1.128x256b` is one token.
fn parse_mnemonic(cursor: &mut Cursor) -> Result<Mnemonic> {
    cursor.open_fragment();
    let start = cursor.position;
    let (mut text, mut words) = (String::new(), vec![Range::from(cursor.span())]);
    loop {
        let piece = match cursor.peek() {
            Some(TokenTree::Ident(ident)) => ident.to_string(),
            Some(TokenTree::Literal(literal)) if !text.is_empty() => literal.to_string(),
            _ => return Err(cursor.expected(if text.is_empty() { "an instruction" } else { "a modifier" })),
        };
        let piece = piece.strip_prefix("r#").unwrap_or(&piece);
        if piece.ends_with('.')
            || !piece.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.'))
        {
            return Err(cursor.expected("a word of ASCII letters and digits"));
        }
        let span = cursor.span();
        cursor.position += 1;
        text.push_str(piece);
        if let Some(word) = words.last_mut() {
            word.last = span;
        }
        words.resize(words.len() + piece.matches('.').count(), span.into());
        let joiner = cursor.span();
        if cursor.eat("::") {
            text.push_str("::");
        } else if matches!(cursor.since(cursor.position - 1), [TokenTree::Literal(_)]) && cursor.eat(":") {
            // A ratio, as in `.sp::2:4`.
            text.push(':');
        } else if cursor.eat(".") {
            text.push('.');
            words.push(joiner.into());
        } else {
            return Ok(Mnemonic { text: text.into(), words, range: cursor.range_since(start) });
        }
        cursor.open_fragment();
    }
}
