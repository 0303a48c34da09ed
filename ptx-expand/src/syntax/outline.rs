//! Finds where a Rust expression ends. Only its outline is read; rustc parses the rest.

use proc_macro2::{Delimiter, TokenTree};

use super::Cursor;
use crate::error::{Result, bail};

/// Words that start a statement or an expression that is no operand.
const KEYWORDS: [&str; 12] =
    ["as", "break", "continue", "else", "for", "if", "in", "let", "loop", "match", "return", "while"];

/// Skips a term, and says whether it ends in a cast.
pub(super) fn skip(cursor: &mut Cursor) -> Result<bool> {
    while matches!(cursor.punct_at(0), Some('*' | '!' | '-' | '&')) {
        let is_borrow = cursor.at("&");
        cursor.position += 1;
        if is_borrow
            && !cursor.eat_word("mut")
            && cursor.eat_word("raw")
            && !cursor.eat_word("const")
            && !cursor.eat_word("mut")
        {
            cursor.position -= 1;
        }
    }
    skip_head(cursor)?;
    while skip_postfix(cursor)? {}
    let has_cast = cursor.at_word("as");
    while cursor.eat_word("as") {
        skip_type(cursor)?;
    }
    Ok(has_cast)
}

pub(super) fn skip_head(cursor: &mut Cursor) -> Result<()> {
    let before_block = cursor.group_at(1, Delimiter::Brace).is_some();
    match (cursor.peek(), cursor.peek_at(1)) {
        (Some(TokenTree::Ident(word)), _) if before_block && (word == "const" || word == "unsafe") => {
            cursor.position += 2
        }
        (Some(TokenTree::Ident(word)), _) if KEYWORDS.contains(&word.to_string().as_str()) => {
            bail!(word.span(), "expected an operand, found `{word}`; a longer Rust expression goes in parentheses")
        }
        (Some(TokenTree::Punct(sigil)), Some(TokenTree::Ident(_))) if matches!(sigil.as_char(), '%' | '$') => {
            cursor.position += 2
        }
        (Some(TokenTree::Group(_) | TokenTree::Literal(_)), _)
            if cursor.punct_at(1) != Some(':') || cursor.punct_at(2) != Some(':') =>
        {
            cursor.position += 1
        }
        _ => {
            skip_path(cursor, "an operand")?;
            if cursor.at("!") && matches!(cursor.peek_at(1), Some(TokenTree::Group(_))) {
                cursor.position += 2;
            }
        }
    }
    Ok(())
}

fn skip_path(cursor: &mut Cursor, what: &str) -> Result<()> {
    cursor.eat("::");
    loop {
        if cursor.at("<") {
            cursor.skip_angles()?;
        } else if cursor.ident().is_none() && cursor.group(Delimiter::None).is_none() {
            return Err(cursor.expected(what));
        }
        if !cursor.eat("::") {
            return Ok(());
        }
    }
}

pub(super) fn skip_postfix(cursor: &mut Cursor) -> Result<bool> {
    if cursor.at(".") && !cursor.at("..") {
        cursor.position += 1;
        match cursor.peek() {
            Some(TokenTree::Literal(_)) => cursor.position += 1,
            _ => skip_path(cursor, "a field or a method")?,
        }
        cursor.group(Delimiter::Parenthesis);
        return Ok(true);
    }
    Ok(cursor.eat("?") || cursor.group(Delimiter::Parenthesis).is_some() || cursor.group(Delimiter::Bracket).is_some())
}

fn skip_type(cursor: &mut Cursor) -> Result<()> {
    while cursor.eat("*") {
        cursor.ident();
    }
    if cursor.group(Delimiter::Bracket).is_none() && cursor.group(Delimiter::Parenthesis).is_none() {
        skip_path(cursor, "a type")?;
        if cursor.at("<") && !cursor.at("<<") {
            cursor.skip_angles()?;
        }
    }
    Ok(())
}

/// Whether all the rest is an expression with a cast or a binary operator. Types, statements and items are not.
pub(crate) fn is_compound(cursor: &mut Cursor) -> bool {
    const OPERATORS: [&str; 20] =
        ["..=", "..", "&&", "||", "<<", ">>", "==", "!=", "<=", ">=", "<", ">", "+", "-", "*", "/", "%", "&", "|", "^"];
    let mut has_operator = false;
    while let Ok(has_cast) = skip(cursor) {
        if cursor.at_end() {
            return has_operator || has_cast;
        }
        if !OPERATORS.iter().any(|operator| cursor.eat(operator)) {
            break;
        }
        has_operator = true;
    }
    false
}
