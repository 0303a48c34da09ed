//! Comparison and selection, for integers and for floats of every width.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use crate::float;
use crate::instruction::Instruction;
use crate::semantics::{Semantics, element};

pub(crate) fn decode(instruction: &Instruction) -> Option<Semantics> {
    let source = *instruction.types.last()?;
    let order = float::order(&instruction.words, source);
    match instruction.opcode() {
        "selp" => return Some(Semantics::ternary(|a, b, c| if c == 1 { a } else { b })),
        "slct" => return Some(Semantics::ternary(move |a, b, c| if order(c, 0) >= Some(Equal) { a } else { b })),
        _ => {}
    }
    let (holds, combine) = (relation(instruction)?, combination(instruction));
    let test = move |a, b| holds(order(a, b));
    let test_half = move |x: &[i128], half| test(element(x[0], half, 16, false), element(x[1], half, 16, false));
    let packed = source.name.ends_with("x2");
    let truth = float::one(instruction.types[0]).unwrap_or(-1);
    Some(match instruction.opcode() {
        "setp" => Semantics::new(move |x, outputs| {
            let first = if packed { test_half(x, 0) } else { test(x[0], x[1]) };
            let second = if packed { test_half(x, 1) } else { !first };
            outputs[0] = combine(first, x[2]).into();
            outputs[1] = combine(second, x[2]).into();
        }),
        "set" if packed => Semantics::new(move |x, outputs| {
            let half = |half| if combine(test_half(x, half), x[2]) { truth & 0xffff } else { 0 };
            outputs[0] = half(1) << 16 | half(0);
        }),
        "set" => Semantics::ternary(move |a, b, c| if combine(test(a, b), c) { truth } else { 0 }),
        _ => return None,
    })
}

/// Whether the instruction's comparison holds for an ordering, which is `None` if either side is NaN.
pub(crate) fn relation(instruction: &Instruction) -> Option<impl Fn(Option<Ordering>) -> bool + Copy + use<>> {
    let [less, equal, greater, unordered] = instruction.words.iter().find_map(|&word| {
        let (name, unordered) = word.strip_suffix('u').map_or((word, false), |name| (name, true));
        Some(match name {
            "eq" => [false, true, false, unordered],
            "ne" => [true, false, true, unordered],
            "lt" | "lo" => [true, false, false, unordered],
            "le" | "ls" => [true, true, false, unordered],
            "gt" | "hi" => [false, false, true, unordered],
            "ge" | "hs" => [false, true, true, unordered],
            "num" => [true, true, true, false],
            "nan" => [false, false, false, true],
            _ => return None,
        })
    })?;
    Some(move |ordering| match ordering {
        Some(Less) => less,
        Some(Equal) => equal,
        Some(Greater) => greater,
        None => unordered,
    })
}

/// How the instruction combines a result with its predicate operand, if it has one.
pub(crate) fn combination(instruction: &Instruction) -> fn(bool, i128) -> bool {
    match instruction.find(&["and", "or", "xor"]) {
        Some("and") => |result, other| result & (other == 1),
        Some("or") => |result, other| result | (other == 1),
        Some(_) => |result, other| result ^ (other == 1),
        None => |result, _| result,
    }
}
