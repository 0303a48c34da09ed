//! Turning the truth table of `LOP3` or `PLOP3` back into an expression.

use std::sync::LazyLock;

/// The tables of the three inputs themselves.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// How to write an expression over registers, or over predicates.
pub struct Spelling {
    zero: &'static str,
    ones: &'static str,
    not: &'static str,
    /// And, or, exclusive or.
    operators: [&'static str; 3],
}

pub const BITS: Spelling = Spelling { zero: "0", ones: "0xffffffff", not: "~", operators: ["&", "|", "^"] };
pub const LOGIC: Spelling = Spelling { zero: "false", ones: "true", not: "not ", operators: ["and", "or", "xor"] };

/// The last step in making a table, from tables that take fewer steps.
#[derive(Clone, Copy)]
enum Step {
    Input(usize),
    Not(u8),
    Binary(u8, usize, u8),
}

/// For each table, the last step of a shortest expression.
static SHORTEST: LazyLock<[Option<Step>; 256]> = LazyLock::new(|| {
    let mut steps = [None; 256];
    for (index, table) in INPUTS.into_iter().enumerate() {
        steps[usize::from(table)] = Some(Step::Input(index));
    }
    let mut by_size = vec![INPUTS.to_vec()];
    while steps.iter().any(Option::is_none) {
        let mut candidates = Vec::new();
        // A negation adds 1 to the size and an operator adds 2, so that inputs are repeated as little as can be.
        for (lefts, rights) in by_size.iter().zip(by_size.iter().rev().skip(1)) {
            for (&left, &right) in lefts.iter().flat_map(|left| rights.iter().map(move |right| (left, right))) {
                let tables = [left & right, left | right, left ^ right].into_iter().enumerate();
                candidates.extend(tables.map(|(operator, table)| (table, Step::Binary(left, operator, right))));
            }
        }
        candidates.extend(by_size.last().into_iter().flatten().map(|&table| (!table, Step::Not(table))));
        let mut found = Vec::new();
        for (table, step) in candidates {
            if steps[usize::from(table)].is_none() {
                steps[usize::from(table)] = Some(step);
                found.push(table);
            }
        }
        by_size.push(found);
    }
    steps
});

/// A short expression for `table` of `inputs`. Inputs that are constant are folded away.
pub fn expression(table: u8, inputs: [&str; 3], spelling: &Spelling) -> String {
    let [a, b, c] = std::array::from_fn(|index| match inputs[index] {
        input if input == spelling.zero => 0,
        input if input == spelling.ones => 0xff,
        _ => INPUTS[index],
    });
    let bit = |row: u8| table >> ((a >> row & 1) << 2 | (b >> row & 1) << 1 | c >> row & 1) & 1;
    match (0..8).map(|row| bit(row) << row).sum() {
        0 => spelling.zero.to_owned(),
        0xff => spelling.ones.to_owned(),
        folded => write(folded, inputs, spelling, None),
    }
}

/// `inside` is the operator that this is an operand of, or `usize::MAX` for a negation.
fn write(table: u8, inputs: [&str; 3], spelling: &Spelling, inside: Option<usize>) -> String {
    match SHORTEST[usize::from(table)].expect("every table has an expression") {
        Step::Input(index) => inputs[index].to_owned(),
        Step::Not(table) => format!("{}{}", spelling.not, write(table, inputs, spelling, Some(usize::MAX))),
        Step::Binary(left, operator, right) => {
            let [left, right] = [left, right].map(|side| write(side, inputs, spelling, Some(operator)));
            let text = format!("{left} {} {right}", spelling.operators[operator]);
            if inside.is_some_and(|outer| outer != operator) { format!("({text})") } else { text }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Evaluates the operands of one operator, up to a closing bracket.
    fn evaluate(text: &mut impl Iterator<Item = char>) -> u8 {
        let (mut value, mut operator, mut flip) = (0, '|', 0);
        while let Some(next) = text.next().filter(|&next| next != ')') {
            let operand = match next {
                '(' => evaluate(text),
                'a'..='c' => INPUTS[next as usize - 'a' as usize],
                other => {
                    flip ^= if other == '~' { 0xff } else { 0 };
                    operator = if "&|^".contains(other) { other } else { operator };
                    continue;
                }
            } ^ std::mem::take(&mut flip);
            value = match operator {
                '&' => value & operand,
                '|' => value | operand,
                _ => value ^ operand,
            };
        }
        value
    }

    #[test]
    fn every_expression_has_its_table() {
        for table in 1..0xff {
            let text = expression(table, ["a", "b", "c"], &BITS);
            assert_eq!(evaluate(&mut text.chars()), table, "{text}");
        }
    }

    #[test]
    fn constant_inputs_fold_away() {
        assert_eq!(expression(0xfe, ["a", "b", "0"], &BITS), "a | b");
        assert_eq!(expression(0x80, ["P0", "true", "P1"], &LOGIC), "P0 and P1");
        assert_eq!(expression(0x08, ["true"; 3], &LOGIC), "false");
    }
}
