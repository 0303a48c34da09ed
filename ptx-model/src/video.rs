//! Video instructions: arithmetic on parts of 32-bit registers.
//!
//! ptxas builds the scalar ones from other instructions, and their results depart from the manual as noted here.

use ptx_isa::{Gather, Kind};

use crate::atomic::integer_operation;
use crate::compare::relation;
use crate::instruction::{Instruction, Port};
use crate::semantics::{Semantics, element, extend, saturate};

type Operation = Box<dyn Fn(i128, i128) -> i128 + Send + Sync>;

pub(crate) fn decode(instruction: &Instruction) -> Option<Semantics> {
    let opcode = instruction.opcode();
    let name = opcode.trim_end_matches(['2', '4']);
    let clamp = instruction.has("clamp");
    let amount = move |count: i128| if clamp { count.min(32) } else { count & 31 };
    let operation: Operation = match name {
        "vadd" => Box::new(|a, b| a + b),
        "vsub" => Box::new(|a, b| a - b),
        "vavrg" => Box::new(|a, b| (a + b + i128::from(a + b >= 0)) >> 1),
        "vabsdiff" => Box::new(|a, b| (a - b).abs()),
        "vmin" => Box::new(i128::min),
        "vmax" => Box::new(i128::max),
        "vshl" => Box::new(move |a, b| a << amount(b)),
        "vshr" => Box::new(move |a, b| a >> amount(b)),
        "vset" => {
            let holds = relation(instruction)?;
            Box::new(move |a, b| holds(Some(a.cmp(&b))).into())
        }
        "vmad" => return Some(multiply_add(instruction)),
        _ => return None,
    };
    Some(match opcode[name.len()..].parse() {
        Ok(lanes) => simd(instruction, lanes, operation),
        Err(_) => scalar(instruction, operation),
    })
}

/// A byte, a half or all of a register.
#[derive(Clone, Copy)]
struct Part {
    index: u32,
    bits: u32,
    signed: bool,
}

impl Part {
    fn of(port: &Port) -> Self {
        let bits = port.selector().map_or(32, |selector| if selector.starts_with('b') { 8 } else { 16 });
        Self { index: digits(port).map_or(0, |digits| digits[0]), bits, signed: port.ty.kind == Kind::Signed }
    }

    fn read(self, register: i128) -> i128 {
        element(register, self.index, self.bits, self.signed)
    }

    fn merge(self, value: i128, register: i128) -> i128 {
        let shift = self.index * self.bits;
        let mask = ((1 << self.bits) - 1) << shift;
        value << shift & mask | register & !mask
    }
}

/// The digits of a selector such as `b3210`, last first.
fn digits(port: &Port) -> Option<Vec<u32>> {
    Some(port.selector()?.chars().rev().filter_map(|digit| digit.to_digit(10)).gather())
}

fn scalar(instruction: &Instruction, operation: Operation) -> Semantics {
    let (d, a, b) =
        (Part::of(&instruction.outputs[0]), Part::of(&instruction.inputs[0]), Part::of(&instruction.inputs[1]));
    let opcode = instruction.opcode();
    let (sat, shifts) = (instruction.has("sat"), matches!(opcode, "vshl" | "vshr"));
    let limit = move |result: i128| match (d.bits, d.signed) {
        _ if !sat => result,
        _ if shifts => saturate(extend(result, 34, true), 32, d.signed),
        (32, true) => saturate(result, 32, true),
        // A result that is too large wraps.
        (32, false) => result.max(0),
        // A negative result counts as too large.
        _ => saturate(extend(result, 64, false), d.bits, d.signed),
    };
    let second = instruction.find(&["add", "min", "max"]).and_then(integer_operation);
    // The second operation works on 64 bits, of which some results bring only 32, sign-extended.
    let kept = if matches!(opcode, "vadd" | "vsub") || shifts && sat { 32 } else { 64 };
    let signed = instruction.types[0].kind == Kind::Signed;
    Semantics::ternary(move |x, y, c| {
        let result = limit(operation(a.read(x), b.read(y)));
        match second {
            Some(second) => second(extend(extend(result, kept, true), 64, signed), extend(c, 32, signed)),
            // `.h1` takes the result's own upper half.
            None if (d.bits, d.index) == (16, 1) => d.merge(result >> 16, c),
            None => d.merge(result, c),
        }
    })
}

fn multiply_add(instruction: &Instruction) -> Semantics {
    let inputs = &instruction.inputs;
    let (a, b) = (Part::of(&inputs[0]), Part::of(&inputs[1]));
    let (negate_product, negate_c) = (inputs[0].is_negated() != inputs[1].is_negated(), inputs[2].is_negated());
    let signed = a.signed || b.signed || negate_product || negate_c;
    let (plus, sat) = (i128::from(instruction.has("po")), instruction.has("sat"));
    let shift = instruction.words.iter().find_map(|word| word.strip_prefix("shr")?.parse().ok()).unwrap_or(0_u32);
    Semantics::ternary(move |x, y, c| {
        // Whole words count as signed, whatever their types say.
        let (a, b, c) = (extend(a.read(x), 32, true), extend(b.read(y), 32, true), extend(c, 32, true));
        let sum = if negate_product { -a * b } else { a * b } + if negate_c { -c } else { c } + plus;
        let scaled = extend(extend(sum, 64, signed) >> shift, 64, true);
        if sat { saturate(scaled, 32, signed) } else { scaled }
    })
}

fn simd(instruction: &Instruction, lanes: u32, operation: Operation) -> Semantics {
    let [d, a, b] = [&instruction.outputs[0], &instruction.inputs[0], &instruction.inputs[1]];
    let picks = |port: &Port, first: u32| digits(port).unwrap_or_else(|| (first..first + lanes).gather());
    let part = |port: &Port, index: u32| Part { index, bits: 32 / lanes, signed: port.ty.kind == Kind::Signed };
    let (from_a, from_b) = (picks(a, 0), picks(b, lanes));
    let route = |lane: u32| [part(d, lane), part(a, from_a[lane as usize]), part(b, from_b[lane as usize])];
    let routes: Vec<[Part; 3]> = picks(d, 0).into_iter().map(route).gather();
    let (sat, accumulate) = (instruction.has("sat"), instruction.has("add"));
    Semantics::ternary(move |x, y, c| {
        let both = y << 32 | x & 0xffff_ffff;
        routes.iter().fold(c, |total, &[d, a, b]| {
            let result = operation(a.read(both), b.read(both));
            let result = if sat { saturate(result, d.bits, d.signed) } else { result };
            if accumulate { total + result } else { d.merge(result, total) }
        })
    })
}
