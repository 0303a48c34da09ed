//! Picks the mnemonics of a row to try.

use std::collections::{BTreeSet, HashSet};

use fastrand::Rng;
use ptx_isa::{Choice, Form, Row};

/// For each position of a row, the index of its word. The index past the last word leaves the position empty.
pub type Picks = Vec<usize>;

/// A row's combinations are listed outright up to this many times the number wanted, and searched beyond that.
const LISTED: usize = 40;

fn options(choice: &Choice) -> usize {
    choice.words.len() + usize::from(choice.optional)
}

pub fn spell(row: &'static Row, picks: &Picks) -> Vec<&'static str> {
    row.choices.iter().zip(picks).filter_map(|(choice, &pick)| choice.words.get(pick)).map(String::as_str).collect()
}

/// Every way to change one position of `picks`, whether or not the row allows the result.
pub fn neighbours<'a>(row: &'a Row, picks: &'a Picks) -> impl Iterator<Item = Picks> + 'a {
    row.choices.iter().enumerate().flat_map(move |(position, choice)| {
        (0..options(choice)).filter(move |&pick| pick != picks[position]).map(move |pick| {
            let mut changed = picks.clone();
            changed[position] = pick;
            changed
        })
    })
}

/// Mnemonics for which `row` has a form that `counts`, in random order: all of them if they are at most `wanted`, and
/// else a sample of that many. With `pairs`, the sample grows until it has every word and every pair of words that can
/// be found together.
pub fn choose(
    row: &'static Row,
    wanted: usize,
    pairs: bool,
    counts: impl Fn(&Form) -> bool,
    rng: &mut Rng,
) -> Vec<Picks> {
    let allowed = |picks: &Picks| row.forms(&spell(row, picks)).iter().any(&counts);
    let combinations: usize = row.choices.iter().map(options).product();
    let picks_of = |mut number: usize| -> Picks {
        let digit = |choice| {
            let pick = number % options(choice);
            number /= options(choice);
            pick
        };
        row.choices.iter().map(digit).collect()
    };

    let mut numbers = BTreeSet::new();
    let mut found: Vec<Picks> = Vec::new();
    // The rules may allow so few combinations that a first batch holds none.
    while found.is_empty() && numbers.len() < combinations {
        let mut batch: Vec<usize> = if combinations <= wanted * LISTED {
            (0..combinations).collect()
        } else {
            (0..wanted * LISTED).map(|_| rng.usize(..combinations)).collect()
        };
        batch.retain(|&number| numbers.insert(number));
        found.extend(batch.into_iter().map(picks_of).filter(allowed));
    }
    rng.shuffle(&mut found);
    let others = found.split_off(wanted.min(found.len()));
    if !pairs {
        return found;
    }

    let word_pairs = |picks: &Picks| word_pairs(row, picks);
    let mut covered: HashSet<[usize; 4]> = found.iter().flat_map(word_pairs).collect();
    let mut add_if_new = |picks: Picks, found: &mut Vec<Picks>| {
        if word_pairs(&picks).iter().any(|pair| !covered.contains(pair)) && allowed(&picks) {
            covered.extend(word_pairs(&picks));
            found.push(picks);
        }
    };
    others.into_iter().for_each(|picks| add_if_new(picks, &mut found));
    // Rare pairs are reached a word at a time, from the mnemonics that are known.
    let mut next = 0;
    while numbers.len() < combinations && next < found.len() {
        neighbours(row, &found[next].clone()).for_each(|picks| add_if_new(picks, &mut found));
        next += 1;
    }
    rng.shuffle(&mut found);
    found
}

/// Each position and each two positions, with their picks. The words of a run count only singly.
fn word_pairs(row: &Row, picks: &Picks) -> Vec<[usize; 4]> {
    let pairs = (0..picks.len()).flat_map(|a| (0..=a).map(move |b| (a, b)));
    let counted = pairs.filter(|&(a, b)| a == b || !(is_run(&row.choices[a]) || is_run(&row.choices[b])));
    counted.map(|(a, b)| [a, picks[a], b, picks[b]]).collect()
}

/// Whether a position holds a long run of like words: `m64n8k16`, `m64n16k16` and so on.
pub fn is_run(choice: &Choice) -> bool {
    choice.words.len() > 24
}
