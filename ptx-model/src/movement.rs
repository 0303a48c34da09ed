//! Moves, addresses and control flow.

use ptx_isa::Space;

use crate::instruction::Instruction;
use crate::launch::{self, Request, with_thread};
use crate::semantics::Semantics;

pub(crate) fn decode(instruction: &Instruction) -> Option<Semantics> {
    let space = instruction.space();
    Some(match instruction.opcode() {
        "mov" => repack(instruction),
        "bra" => Semantics::Branch,
        "trap" => Semantics::effect(|_, _, _| Err("the kernel trapped".into())),
        "exit" => Semantics::effect(|_, _, site| launch::request(Request::Exit, site).map(drop)),
        "nanosleep" => Semantics::effect(|_, _, site| launch::pause(site)),
        "pmevent" | "setmaxnreg" => Semantics::nothing(),
        "cvta" if space != Space::Shared => Semantics::unary(|address| address),
        "cvta" => {
            let sign = if instruction.has("to") { -1 } else { 1 };
            Semantics::unary(move |address| address + sign * with_thread(|thread| thread.shared().base()) as i128)
        }
        "isspacep" => {
            Semantics::unary(move |address| (with_thread(|thread| thread.space_of(address as usize)) == space).into())
        }
        // Each block is a cluster of its own.
        "getctarank" => Semantics::unary(|_| 0),
        "mapa" => Semantics::effect(|inputs, outputs, _| {
            outputs[0] = inputs[0];
            if inputs[1] == 0 { Ok(()) } else { Err("on the CPU, a cluster has one block".into()) }
        }),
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
