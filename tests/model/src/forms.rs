//! Which of the table's forms are tried.

use std::collections::BTreeMap;

use ptx_isa::{Choice, Form, Row, Shape, Source, Space, Target, Version};

use crate::Case;
use crate::random::Random;

/// How many sets of ordering and cache qualifiers are drawn for each memory access.
const DRAWS: usize = 2;

/// The newest target whose forms must all have a model.
pub fn target() -> Target {
    "sm_90".parse().expect("the table knows this target")
}

/// A family's forms up to [`target`], by mnemonic.
///
/// Memory accesses have tens of thousands of spellings, which differ in qualifiers that leave the result alone. Each
/// comes without them, and with a few drawn sets of them under the same key.
pub fn of(family: &str) -> BTreeMap<String, Vec<Form>> {
    let family = family.trim_start_matches("r#");
    let entries = &ptx_isa::families().iter().find(|known| known.file == family).expect("no such family").entries;
    let accesses_memory = matches!(family, "load_store" | "atomic");
    let mut forms: BTreeMap<String, Vec<Form>> = BTreeMap::new();
    for row in entries.iter().flat_map(|entry| entry.rows()) {
        let mut spellings = vec![Vec::new()];
        for choice in &row.choices {
            let words = if accesses_memory && is_qualifier(choice) { &[] } else { choice.words.as_slice() };
            let options = || words.iter().map(String::as_str).chain(choice.optional.then_some(""));
            let longer = |start: Vec<&'static str>| options().map(move |word| [&start[..], &[word]].concat());
            spellings = spellings.into_iter().flat_map(longer).collect();
        }
        for spelling in spellings {
            let mut found = spell(row, &spelling);
            let Some(mnemonic) = found.first().map(|form| form.mnemonic.clone()) else { continue };
            let mut random = Random::named(&mnemonic);
            for _ in 0..if accesses_memory { DRAWS } else { 0 } {
                found.extend(spell(row, &qualify(row, spelling.clone(), &mut random)));
            }
            let known = forms.entry(mnemonic).or_default();
            for form in found {
                if !known.contains(&form) {
                    known.push(form);
                }
            }
        }
    }
    forms
}

/// Those of a family's forms that are run on the hardware, by mnemonic.
pub fn tried(family: &str) -> BTreeMap<String, Vec<Form>> {
    let tried = of(family).into_iter().map(|(mnemonic, forms)| {
        let is_tried = |form: &&Form| is_loadable(form) && !forms.iter().any(|other| is_special_case(form, other));
        (mnemonic, forms.iter().filter(is_tried).cloned().collect())
    });
    tried.collect()
}

/// The cases of those forms, by mnemonic.
pub fn cases(family: &str) -> BTreeMap<String, Vec<Case>> {
    let cases =
        tried(family).into_iter().map(|(mnemonic, forms)| (mnemonic, forms.iter().flat_map(Case::all).collect()));
    cases.filter(|(_, cases): &(_, Vec<Case>)| !cases.is_empty()).collect()
}

/// The driver that the recordings were made with loads no PTX after 9.0.
fn is_loadable(form: &Form) -> bool {
    form.version <= Version::new(9, 0)
}

/// Whether `form` is `general` with a constant for one of its operands, as the table has it where only that is safe.
fn is_special_case(form: &Form, general: &Form) -> bool {
    let sources = |form: &Form| {
        Vec::from_iter(form.operands.iter().map(|operand| match &operand.shape {
            Shape::Scalar(slot) => Some(slot.source),
            _ => None,
        }))
    };
    let is_fixed = |pair| pair == (Some(Source::Constant), Some(Source::Any));
    form.effects.safe && !general.effects.safe && sources(form).into_iter().zip(sources(general)).any(is_fixed)
}

fn is_qualifier(choice: &Choice) -> bool {
    let matters = |word: &String| Space::named(word).is_some() || word == "noftz" || word == "v2";
    choice.optional && !choice.words.iter().any(matters)
}

/// The forms of a spelling that has a word, or `""`, for each of the row's positions.
fn spell(row: &Row, spelling: &[&str]) -> Vec<Form> {
    let words: Vec<&str> = spelling.iter().copied().filter(|word| !word.is_empty()).collect();
    row.forms(&words).into_iter().filter(|form| form.targets.contains(target())).collect()
}

/// Adds qualifiers at random, as far as the row allows them.
fn qualify(row: &'static Row, mut spelling: Vec<&'static str>, random: &mut Random) -> Vec<&'static str> {
    let positions: Vec<usize> = (0..spelling.len()).filter(|&position| is_qualifier(&row.choices[position])).collect();
    for _ in 0..positions.len() {
        // Two neighbours at once, sometimes, since an ordering needs a scope.
        let (first, count) = (random.below(positions.len() as u32) as usize, 1 + random.below(2) as usize);
        let mut tried = spelling.clone();
        for &position in positions[first..].iter().take(count) {
            tried[position] = random.pick(&row.choices[position].words).as_str();
        }
        if spell(row, &tried).iter().any(is_loadable) {
            spelling = tried;
        }
    }
    spelling
}
