//! Carry chains. As in the hardware, a subtraction adds the complement, so the flag is set when there is no borrow.

use crate::instruction::Instruction;
use crate::integer::product;
use crate::semantics::Semantics;

pub(crate) fn decode(instruction: &Instruction) -> Option<Semantics> {
    let bits = instruction.types[0].bits;
    let mask = (1 << bits) - 1;
    let add = move |a: i128, b: i128, carry: i128, outputs: &mut [i128]| {
        outputs[0] = (a & mask) + (b & mask) + carry;
        outputs[1] = outputs[0] >> bits;
    };
    let product = product(instruction);
    Some(match instruction.opcode() {
        "add" => Semantics::new(move |x, outputs| add(x[0], x[1], 0, outputs)),
        "addc" => Semantics::new(move |x, outputs| add(x[0], x[1], x[2], outputs)),
        "sub" => Semantics::new(move |x, outputs| add(x[0], !x[1], 1, outputs)),
        "subc" => Semantics::new(move |x, outputs| add(x[0], !x[1], x[2], outputs)),
        "mad" => Semantics::new(move |x, outputs| add(product(x[0], x[1]), x[2], 0, outputs)),
        "madc" => Semantics::new(move |x, outputs| add(product(x[0], x[1]), x[2], x[3], outputs)),
        _ => return None,
    })
}
