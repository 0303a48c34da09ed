//! Reading `glossary.txt`, whose first lines describe its notation.

use std::sync::LazyLock;

use regex_lite::Regex;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d+").unwrap());
static SECTIONS: LazyLock<Vec<Section>> = LazyLock::new(|| parse(include_str!("glossary.txt")));

/// The entry of some opcodes, or a set of lines that entries share.
#[derive(Default)]
pub struct Section {
    /// The opcodes, or `set` and a name.
    names: Vec<&'static str>,
    pub summary: &'static str,
    uses: Vec<&'static str>,
    /// The modifiers that change no result, so that a formula is whole without them.
    silent: Vec<&'static str>,
    pub definitions: Vec<Definition>,
    pub forms: Vec<Form>,
}

/// A modifier, an operand or a piece of notation.
pub struct Definition {
    pub key: &'static str,
    pub meaning: &'static str,
    pub symbol: &'static str,
}

/// One arrangement of an instruction's operands.
pub struct Form {
    /// With their dots.
    pub modifiers: Vec<&'static str>,
    pub operands: Vec<&'static str>,
    pub formula: &'static str,
}

/// The entry for `opcode`.
pub fn entry(opcode: &str) -> Option<&'static Section> {
    SECTIONS.iter().find(|section| section.names[0] != "set" && section.names.contains(&opcode))
}

/// The set called `name`.
pub fn set(name: &str) -> Option<&'static Section> {
    SECTIONS.iter().find(|section| section.names == ["set", name])
}

impl Section {
    /// This section, then the sets that it uses.
    fn with_sets(&'static self) -> impl Iterator<Item = &'static Self> {
        [self].into_iter().chain(self.uses.iter().chain(&["common"]).filter_map(|name| set(name)))
    }

    /// The definition of `key`, or else of its like with `#` for each number.
    pub fn definition(&'static self, key: &str) -> Option<&'static Definition> {
        let find = |key: &str| self.with_sets().flat_map(|section| &section.definitions).find(|known| known.key == key);
        find(key).or_else(|| find(&NUMBER.replace_all(key, "#")))
    }

    /// Whether `modifier` changes no result.
    pub fn is_silent(&'static self, modifier: &str) -> bool {
        self.with_sets().any(|section| section.silent.contains(&modifier))
    }
}

fn parse(text: &'static str) -> Vec<Section> {
    let words = |text: &'static str| text.split_whitespace().collect();
    let mut sections: Vec<Section> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let mut columns = line.split('|').map(str::trim);
        let [key, meaning, symbol] = std::array::from_fn(|_| columns.next().unwrap_or_default());
        let Some(section) = sections.last_mut().filter(|_| line.starts_with(' ')) else {
            sections.push(Section { names: words(key), summary: meaning, ..Section::default() });
            continue;
        };
        if let Some((pattern, formula)) = line.split_once(" => ") {
            let (modifiers, operands) = pattern.split_once(": ").expect("a form has a colon");
            section.forms.push(Form { modifiers: words(modifiers), operands: words(operands), formula });
        } else if let Some(sets) = key.strip_prefix("uses ") {
            section.uses = words(sets);
        } else if let Some(modifiers) = key.strip_prefix("silent ") {
            section.silent = words(modifiers);
        } else {
            section.definitions.push(Definition { key, meaning, symbol });
        }
    }
    sections
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everything_that_an_entry_names_is_defined() {
        for section in SECTIONS.iter().filter(|section| section.names[0] != "set") {
            let name = section.names[0];
            assert!(!section.summary.is_empty() && section.uses.iter().all(|name| set(name).is_some()), "{name}");
            assert!(section.names.iter().all(|opcode| std::ptr::eq(entry(opcode).unwrap(), section)), "{name} twice");
            assert!(section.silent.iter().all(|modifier| section.definition(modifier).is_some()), "{name}");
            for form in &section.forms {
                let operands: Vec<_> = form.operands.iter().map(|operand| &operand[..2]).collect();
                for key in form.modifiers.iter().chain(&operands) {
                    assert!(section.definition(key).is_some(), "{name} lacks {key}");
                }
                let placeholders = form.formula.split('{').skip(1).map(|rest| rest.split_once('}').unwrap().0);
                for word in placeholders.flat_map(|placeholder| placeholder.split([' ', '*', '#'])) {
                    let is_operand = operands.contains(&&*format!("${word}"));
                    assert!(
                        is_operand || section.uses.contains(&word) || ["table", "2"].contains(&word),
                        "{name}: {word}"
                    );
                }
            }
        }
    }
}
