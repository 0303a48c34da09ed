//! Says why a mnemonic matches no row, by finding the smallest edit that would make it match.

use crate::{Row, Version, table};

/// Why a mnemonic is not PTX.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The index of the word at fault, or `None` for the whole mnemonic.
    pub word: Option<usize>,
    /// What is wrong, and what to write instead.
    pub message: String,
}

/// How many alternatives a message lists.
const MOST_LISTED: usize = 16;

/// Joins alternatives as "a, b or c".
pub fn one_of(items: impl Iterator<Item = String>) -> String {
    list(items.collect())
}

fn list(mut items: Vec<String>) -> String {
    let last = items.pop().unwrap_or_default();
    if items.len() > MOST_LISTED {
        items.truncate(MOST_LISTED - 1);
        items.push("…".into());
    }
    if items.is_empty() { last } else { format!("{} or {last}", items.join(", ")) }
}

/// The candidate that `typo` most likely stands for, if any is close.
pub fn nearest<'a>(typo: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let typo = typo.to_lowercase();
    // A word that was cut short is closer than any that was mistyped.
    let is_start_of = |word: &str| typo.len() > 1 && word.starts_with(&typo);
    let distance = |word: &str| if is_start_of(word) { 0 } else { strsim::osa_distance(&typo, &word.to_lowercase()) };
    // Of equally close words, Rust's `i32` means `s32`, and other typos tend to start right.
    let signed = typo.strip_prefix('i').map(|width| format!("s{width}"));
    let tie_break =
        |word: &str| (signed.as_deref() != Some(word), !word.starts_with(&typo), word.len().abs_diff(typo.len()));
    let best = candidates.iter().map(|&word| (distance(word), tie_break(word), word)).min()?;
    (best.0 <= typo.len().max(3) / 3).then_some(best.2)
}

pub(crate) fn mismatch(opcode: &str, words: &[&str]) -> Mismatch {
    let entries = table::entries(opcode);
    if entries.is_empty() {
        return Mismatch { word: Some(0), message: unknown_opcode(opcode) };
    }
    let spelled = spell(words) + ".";
    let mut named =
        entries.iter().filter(|entry| entry.names.iter().any(|name| spelled.starts_with(&format!("{name}."))));
    let search = Search { words, rows: table::rows(opcode) };
    if let Some(reason) = named.find_map(|entry| entry.refusal()).or(entries[0].refusal()) {
        return Mismatch { word: None, message: format!("`{}` is not allowed here: {reason}", spell(words)) };
    }
    search
        .unknown_word()
        .or_else(|| search.wrong_order())
        .or_else(|| search.missing_word())
        .or_else(|| search.word_out_of_place())
        .unwrap_or_else(|| Mismatch {
            word: None,
            message: format!("there is no `{}`{}", spell(words), search.syntax()),
        })
}

fn unknown_opcode(opcode: &str) -> String {
    let is_register = opcode.starts_with('%');
    let what = if is_register { "special register" } else { "instruction" };
    match nearest(opcode, &table::opcodes().filter(|known| known.starts_with('%') == is_register).collect::<Vec<_>>()) {
        Some(known) => format!("unknown {what} `{opcode}`; did you mean `{known}`?"),
        None if is_register => format!("unknown {what} `{opcode}`; declare a register of your own with `.reg`"),
        None => {
            format!("unknown {what} `{opcode}`; if it is newer than PTX {}, mark it `#[unchecked]`", Version::NEWEST)
        }
    }
}

fn spell(words: &[&str]) -> String {
    words.join(".")
}

fn dotted(words: &[&str]) -> String {
    one_of(words.iter().map(|word| format!("`.{word}`")))
}

/// Every word that may follow the opcode in `rows`.
fn modifiers(rows: &[&'static Row]) -> Vec<&'static str> {
    rows.iter().flat_map(|row| &row.choices[1..]).flat_map(|choice| &choice.words).map(String::as_str).collect()
}

struct Search<'a> {
    words: &'a [&'a str],
    rows: Vec<&'static Row>,
}

impl Search<'_> {
    fn without(&self, index: usize) -> Vec<&str> {
        [&self.words[..index], &self.words[index + 1..]].concat()
    }

    fn matches(&self, words: &[&str]) -> bool {
        self.rows.iter().any(|row| row.reorder(words).is_some())
    }

    /// The words that would complete `words` when put at one of `places`.
    fn completions(&self, words: &[&str], places: &[usize]) -> Vec<&'static str> {
        let mut found: Vec<&'static str> = Vec::new();
        for &row in self.rows.iter().filter(|row| words.iter().all(|word| row.knows(word))) {
            for word in modifiers(&[row]) {
                let fits = |&at: &usize| row.reorder(&[&words[..at], &[word], &words[at..]].concat()).is_some();
                if !found.contains(&word) && places.iter().any(fits) {
                    found.push(word);
                }
            }
        }
        found
    }

    /// A word that no row of the opcode has.
    fn unknown_word(&self) -> Option<Mismatch> {
        let index = (1..self.words.len()).find(|&index| !self.rows.iter().any(|row| row.knows(self.words[index])))?;
        let (word, rest) = (self.words[index], self.without(index));
        let fitting = self.completions(&rest, &[index]);
        // A real type is no typo: `abs.u32` wants the list of types, not a guess at one.
        let guess = match (crate::Type::named(word), fitting.is_empty()) {
            (Some(_), _) => None,
            (None, false) => nearest(word, &fitting),
            (None, true) => nearest(word, &modifiers(&self.rows)),
        };
        let advice = match guess {
            Some(guess) => format!("; did you mean `.{guess}`?"),
            None if self.matches(&rest) => "; remove it".into(),
            None if !fitting.is_empty() => format!("; expected {}", dotted(&fitting)),
            None => self.syntax(),
        };
        Some(Mismatch { word: Some(index), message: format!("`{}` has no modifier `.{word}`{advice}", self.words[0]) })
    }

    fn wrong_order(&self) -> Option<Mismatch> {
        let sorted = self.rows.iter().find_map(|row| row.reorder(self.words))?;
        let index = sorted.iter().zip(self.words).position(|(right, written)| right != written)?;
        let word = self.words.iter().position(|&written| written == sorted[index]);
        Some(Mismatch { word, message: format!("`.{}` is out of order; write `{}`", sorted[index], spell(&sorted)) })
    }

    fn missing_word(&self) -> Option<Mismatch> {
        let places: Vec<usize> = (1..self.words.len() + 1).collect();
        let missing = self.completions(self.words, &places);
        let message = format!("`{}` needs {}", spell(self.words), dotted(&missing));
        (!missing.is_empty()).then_some(Mismatch { word: None, message })
    }

    /// A word that the opcode has, but not beside the others.
    fn word_out_of_place(&self) -> Option<Mismatch> {
        // Types say what the user wants done, so any other word is blamed first.
        let mut suspects: Vec<usize> = (1..self.words.len()).rev().collect();
        suspects.sort_by_key(|&index| crate::Type::named(self.words[index]).is_some());
        let removable = suspects.iter().find(|&&index| self.matches(&self.without(index)));
        let (index, advice) = removable.map(|&index| (index, "remove it".to_owned())).or_else(|| {
            suspects.iter().find_map(|&index| {
                let fitting = self.completions(&self.without(index), &[index]);
                (!fitting.is_empty()).then(|| (index, format!("expected {}", dotted(&fitting))))
            })
        })?;
        let (word, rest) = (self.words[index], self.without(index));
        let message = if rest.contains(&word) && removable.is_some() {
            format!("one `.{word}` too many; {advice}")
        } else {
            format!("`.{word}` doesn't go with the rest of `{}`; {advice}", spell(self.words))
        };
        Some(Mismatch { word: Some(index), message })
    }

    /// The syntax lines that share the most words with the mnemonic.
    fn syntax(&self) -> String {
        let shared = |row: &Row| self.words.iter().filter(|word| row.knows(word)).count();
        let most = self.rows.iter().map(|row| shared(row)).max().unwrap_or_default();
        let mut lines: Vec<String> =
            self.rows.iter().filter(|row| shared(row) == most).map(|row| format!("\n{row}")).collect();
        lines.dedup();
        lines.truncate(4);
        format!("; the nearest forms are:{}", lines.join(""))
    }
}
