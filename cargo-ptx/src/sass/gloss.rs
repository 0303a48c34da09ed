//! Putting one instruction in plain words, as far as the glossary goes and no further.

use ptx_build::internal::Instruction;

use super::glossary::{self, Definition, Form, Section};
use super::truth_table;

/// An instruction in plain words.
pub struct Gloss {
    /// What it does, in one line.
    pub line: String,
    /// What its opcode, each modifier and each operand are.
    pub parts: Vec<(String, String)>,
}

pub fn gloss(instruction: &Instruction) -> Gloss {
    let condition = instruction.guard.as_deref().map(|guard| match guard.strip_prefix('!') {
        Some("PT") => "never: ".to_owned(),
        Some(predicate) => format!("if {predicate} is false: "),
        None => format!("if {guard} is true: "),
    });
    let condition = condition.unwrap_or_default();
    let Some(entry) = glossary::entry(instruction.opcode()) else {
        return Gloss {
            line: format!("{condition}({} is not in the glossary)", instruction.opcode()),
            parts: Vec::new(),
        };
    };
    let modifiers: Vec<_> = instruction.modifiers().map(|modifier| format!(".{modifier}")).collect();
    let mut parts = vec![(instruction.opcode().to_owned(), entry.summary.to_owned())];
    for modifier in &modifiers {
        let meaning = entry.definition(modifier).map_or("(not in the glossary)", |definition| definition.meaning);
        parts.push((modifier.clone(), meaning.to_owned()));
    }

    let all_known = modifiers.iter().all(|modifier| entry.definition(modifier).is_some());
    let fitting = entry.forms.iter().find_map(|form| MatchedForm::new(entry, form, &modifiers, &instruction.operands));
    let Some((formula, matched)) =
        fitting.filter(|_| all_known).and_then(|matched| Some((matched.formula()?, matched)))
    else {
        let modifiers = modifiers.iter().filter(|modifier| !entry.is_silent(modifier));
        // A predicate may decide whether the instruction does anything at all.
        let predicates =
            instruction.operands.iter().filter(|operand| is_predicate(operand) && value(operand) != "true");
        let left_out: Vec<&str> = modifiers.chain(predicates).map(String::as_str).collect();
        let rest = if left_out.is_empty() { String::new() } else { format!(" (leaving out {})", left_out.join(" ")) };
        return Gloss { line: condition + entry.summary + &rest, parts };
    };
    parts.extend(matched.operands.iter().map(|&(slot, operand)| (operand.to_owned(), role(entry, slot, operand))));
    let mut line = condition + &formula;
    if instruction.operands.iter().any(|operand| operand.contains(".CC")) {
        line += "; sets the carry flag";
    }
    let unshown = parts[1..=modifiers.len()].iter().filter(|(key, _)| !entry.is_silent(key) && !matched.shows(key));
    line.extend(unshown.map(|(modifier, meaning)| format!(" ({modifier}: {meaning})")));
    Gloss { line, parts }
}

fn role(entry: &'static Section, slot: &str, operand: &str) -> String {
    let meaning = entry.definition(slot).expect("the glossary gives every operand a role").meaning;
    match value(operand).as_str() {
        "true" | "0" if meaning.starts_with("receives") => format!("{meaning}; here it is thrown away"),
        constant @ ("true" | "false") => format!("{meaning}; here always {constant}"),
        "0" if operand != "0" => format!("{meaning}; here 0"),
        _ => meaning.to_owned(),
    }
}

/// The pieces of notation that `instruction` uses.
pub fn notation(instruction: &Instruction) -> impl Iterator<Item = &'static Definition> {
    let mut keys = Vec::new();
    if let Some(guard) = &instruction.guard {
        keys.push(if guard.starts_with('!') { "@!Pn" } else { "@Pn" }.to_owned());
        keys.push(shape(guard.trim_start_matches('!')));
    }
    // Backticks quote the names of labels and functions.
    for operand in instruction.operands.iter().filter_map(|operand| operand.split('`').next()) {
        keys.extend(operand.matches(['!', '~']).map(String::from));
        let words = operand.split(|c: char| !c.is_alphanumeric() && c != '_');
        keys.extend(words.filter(|&word| word != "64" || operand.contains('[')).map(shape));
    }
    let definitions = glossary::set("notation").into_iter().flat_map(|set| &set.definitions);
    definitions.filter(move |definition| keys.iter().any(|key| key == definition.key))
}

/// `Rn` for `R12`, and so on for each kind of numbered register. Other words stay, but the oldest listings' `pt` is `PT`.
fn shape(word: &str) -> String {
    match word.trim_end_matches(|c: char| c.is_ascii_digit()) {
        kind @ ("R" | "UR" | "P" | "UP" | "B") if kind != word => format!("{kind}n"),
        "pt" => "PT".to_owned(),
        _ => word.to_owned(),
    }
}

fn is_predicate(operand: &str) -> bool {
    ["Pn", "UPn", "PT", "UPT"].contains(&shape(operand.trim_start_matches('!')).as_str())
}

/// An operand as a formula shows it.
fn value(operand: &str) -> String {
    let operand = operand.replace(".reuse", "").replace(".CC", "");
    let address = operand.strip_prefix("desc[").and_then(|rest| rest.split_once(']')).map(|(_, address)| address);
    let label = operand.strip_prefix("`(").and_then(|rest| rest.strip_suffix(')'));
    match operand.as_str() {
        "RZ" | "URZ" | "SRZ" => "0",
        "PT" | "UPT" | "pt" => "true",
        "!PT" | "!UPT" | "!pt" => "false",
        other => address.or(label).unwrap_or(other),
    }
    .to_owned()
}

/// `R5:R4` for two registers from `R4`.
fn registers(value: String, count: u32) -> String {
    let name = value.trim_start_matches(['-', '~']);
    let (sign, kind) = (&value[..value.len() - name.len()], name.trim_end_matches(|c: char| c.is_ascii_digit()));
    match name[kind.len()..].parse::<u8>() {
        Ok(first) if ["R", "UR"].contains(&kind) => {
            let names: Vec<_> = (0..count).rev().map(|index| format!("{kind}{}", u32::from(first) + index)).collect();
            if sign.is_empty() || count == 1 {
                format!("{sign}{}", names.join(":"))
            } else {
                format!("{sign}({})", names.join(":"))
            }
        }
        _ => value,
    }
}

/// `[R3:R2+0x8]` for `[R2+0x8]`. Before Ampere, listings name only the first register of a 64-bit address.
fn wide_address(address: String) -> String {
    let Some(inside) = address.strip_prefix('[') else { return address };
    let (base, rest) = inside.split_at(inside.find(['+', '-', ']']).unwrap_or_default());
    format!("[{}{rest}", registers(base.to_owned(), 2))
}

/// A form, with the operands of an instruction that fits it.
struct MatchedForm<'a> {
    form: &'static Form,
    modifiers: &'a [String],
    /// Each operand, after its slot in the form, such as `$a`.
    operands: Vec<(&'static str, &'a str)>,
}

impl<'a> MatchedForm<'a> {
    fn new(entry: &Section, form: &'static Form, modifiers: &'a [String], operands: &'a [String]) -> Option<Self> {
        let mut selectors = entry.forms.iter().flat_map(|form| &form.modifiers);
        if selectors.any(|selector| form.modifiers.contains(selector) != modifiers.iter().any(|had| had == selector)) {
            return None;
        }
        let mut rest = operands.iter().peekable();
        let mut operands = Vec::new();
        for pattern in &form.operands {
            let slot = pattern.trim_end_matches('?');
            let fits = |operand: &&String| match slot.split_once('=') {
                Some((_, constant)) => value(operand) == value(constant),
                None => is_predicate(operand) == slot.ends_with(char::is_uppercase),
            };
            match rest.next_if(fits) {
                Some(operand) => operands.push((&slot[..2], operand.as_str())),
                None if pattern.ends_with('?') => {}
                None => return None,
            }
        }
        rest.next().is_none().then_some(Self { form, modifiers, operands })
    }

    fn operand(&self, letter: &str) -> Option<String> {
        let operand = value(self.operands.iter().find(|(slot, _)| slot[1..] == *letter)?.1);
        Some(if self.modifiers.iter().any(|modifier| modifier == ".E") { wide_address(operand) } else { operand })
    }

    /// Whether the formula says what `modifier` does: it picked the form, or has a symbol in a set that the form names.
    fn shows(&self, modifier: &str) -> bool {
        let placeholders = self.form.formula.split('{').filter_map(|rest| Some(rest.split_once('}')?.0));
        let mut sets = placeholders.flat_map(|placeholder| placeholder.split(['*', '#'])).filter_map(glossary::set);
        self.form.modifiers.contains(&modifier) || sets.any(|set| set.definition(modifier).is_some())
    }

    /// The statements whose results are kept.
    fn formula(&self) -> Option<String> {
        let is_kept = |statement: &&str| match statement.strip_prefix('{').and_then(|rest| rest.get(..1)) {
            Some(target) => self.operand(target).is_some_and(|target| target != "0" && target != "true"),
            None => true,
        };
        let statements = self.form.formula.split("; ").filter(is_kept).map(|statement| self.fill(statement));
        Some(statements.collect::<Option<Vec<_>>>()?.join("; ").replace("+ -", "- "))
            .filter(|formula| !formula.is_empty())
    }

    fn fill(&self, template: &str) -> Option<String> {
        let mut pieces = template.split('{');
        let mut text = pieces.next()?.to_owned();
        for piece in pieces {
            let (placeholder, after) = piece.split_once('}')?;
            let filled = self.placeholder(placeholder)?;
            let idle = [(" + ", "0"), (" + ", "false"), (" and ", "true"), (" or ", "false")];
            match idle.iter().find(|(operator, operand)| text.ends_with(operator) && filled == *operand) {
                Some((operator, _)) => text.truncate(text.len() - operator.len()),
                None => text += &filled,
            }
            text += after;
        }
        Some(text)
    }

    fn placeholder(&self, placeholder: &str) -> Option<String> {
        if let ["table", table, a, b, c] = placeholder.split(' ').collect::<Vec<_>>()[..] {
            let table = u8::from_str_radix(self.operand(table)?.strip_prefix("0x")?, 16).ok()?;
            let spelling = if a.ends_with(char::is_uppercase) { &truth_table::LOGIC } else { &truth_table::BITS };
            Some(truth_table::expression(table, [&self.operand(a)?, &self.operand(b)?, &self.operand(c)?], spelling))
        } else if let Some((letter, count)) = placeholder.split_once('*') {
            let count = count.parse().ok().or_else(|| self.placeholder(count)?.parse().ok())?;
            Some(registers(self.operand(letter)?, count))
        } else if placeholder.len() == 1 {
            self.operand(placeholder)
        } else {
            let (name, skipped) = placeholder.strip_suffix("#2").map_or((placeholder, 0), |name| (name, 1));
            let keys = self.modifiers.iter().map(String::as_str).chain(["default"]);
            let set = glossary::set(name)?;
            self.fill(keys.filter_map(|key| set.definition(key)).nth(skipped)?.symbol)
        }
    }
}
