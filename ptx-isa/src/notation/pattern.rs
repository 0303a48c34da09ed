//! Mnemonic patterns such as `mul.(hi|lo){.sat}.$type`, and ranges of words such as `m64n<8,16..256>k16`.

use super::{Result, Scope};
use crate::Choice;

pub(super) fn parse(pattern: &'static str, scope: &Scope) -> Result<Vec<Choice>> {
    let mut choices = Vec::new();
    let mut rest = pattern;
    while !rest.is_empty() {
        let optional = rest.starts_with("{.");
        rest = rest.trim_start_matches(['{', '.']);
        let (text, after) = rest.split_at(end_of_position(rest));
        rest = if optional { after.strip_prefix('}').ok_or("braces hold one modifier")? } else { after };
        if text.is_empty() {
            return Err("expected a modifier".into());
        }
        let words = scope.words(text.trim_matches(['(', ')']).split('|'))?;
        choices.push(Choice { words, optional, variable: text.strip_prefix('$') });
    }
    Ok(choices)
}

fn end_of_position(text: &str) -> usize {
    let mut in_range = false;
    let ends = |character: char| {
        in_range = character == '<' || (in_range && character != '>');
        !in_range && matches!(character, '.' | '{' | '}')
    };
    text.find(ends).unwrap_or(text.len())
}

/// Reads `0..15` or `24,32..256` as `(first, last, step)`.
pub(super) fn range(text: &str) -> Option<(i128, i128, i128)> {
    let (start, last) = text.split_once("..")?;
    let (first, step) = match start.split_once(',') {
        Some((first, second)) => (first.parse().ok()?, second.parse::<i128>().ok()? - first.parse::<i128>().ok()?),
        None => (start.parse().ok()?, 1),
    };
    (step > 0).then_some((first, last.parse().ok()?, step))
}

/// Adds the words that one item of a list stands for: itself, unless it holds ranges or continues a line.
pub(crate) fn expand(item: &str, words: &mut Vec<String>) {
    if let Some((before, rest)) = item.split_once('<')
        && let Some((inside, after)) = rest.split_once('>')
        && let Some((mut number, last, step)) = range(inside)
    {
        while number <= last {
            expand(&format!("{before}{number}{after}"), words);
            number += step;
        }
    } else if item != "\\" {
        words.push(item.to_owned());
    }
}
