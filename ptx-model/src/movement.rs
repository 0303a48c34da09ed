//! Moves and control flow.

use crate::instruction::Instruction;
use crate::semantics::Semantics;

pub(crate) fn decode(instruction: &Instruction) -> Option<Semantics> {
    Some(match instruction.opcode() {
        "mov" => repack(instruction),
        "bra" => Semantics::Branch,
        "trap" => Semantics::effect(|_, _| Err("the kernel trapped".into())),
        "exit" => Semantics::effect(|_, _| Err("there is no launch for the thread to leave".into())),
        _ => return None,
    })
}

/// Copies bits, lowest first, however each side divides them into elements.
fn repack(instruction: &Instruction) -> Semantics {
    let (sources, targets) = (instruction.inputs.len(), instruction.outputs.len());
    let (source_bits, target_bits) = (instruction.inputs[0].ty.bits as usize, instruction.outputs[0].ty.bits as usize);
    match (sources, targets) {
        (1, 1) => Semantics::unary(|a| a),
        (1, _) => Semantics::new(move |inputs, outputs| {
            (0..targets).for_each(|index| outputs[index] = inputs[0] >> (index * target_bits));
        }),
        (_, 1) => Semantics::new(move |inputs, outputs| {
            outputs[0] = (0..sources).fold(0, |packed, index| packed | inputs[index] << (index * source_bits));
        }),
        _ => Semantics::new(|inputs, outputs| outputs.copy_from_slice(inputs)),
    }
}
