//! Loads and stores.

use ptx_isa::Space;

use crate::instruction::Instruction;
use crate::semantics::{Fault, Semantics};
use crate::shared::MEMORY;

pub(crate) fn decode(instruction: &Instruction) -> Option<Semantics> {
    let space = instruction.space();
    let size = instruction.types.first()?.bits as usize / 8;
    let len = instruction.find(&["v2", "v4", "v8"]).map_or(Some(1), |word| word[1..].parse().ok())?;
    Some(match instruction.opcode() {
        "ld" => Semantics::effect(move |inputs, outputs| {
            let start = resolve(space, inputs[0], size * len)?;
            for (index, output) in outputs[..len].iter_mut().enumerate() {
                let mut bytes = [0; 16];
                // SAFETY: the caller of `Block::run` vouches for the address.
                unsafe { start.add(index * size).copy_to(bytes.as_mut_ptr(), size) };
                *output = i128::from_le_bytes(bytes);
            }
            Ok(())
        }),
        "st" => Semantics::effect(move |inputs, _| {
            let start = resolve(space, inputs[0], size * len)?;
            for (index, input) in inputs[1..=len].iter().enumerate() {
                // SAFETY: the caller of `Block::run` vouches for the address.
                unsafe { start.add(index * size).copy_from(input.to_le_bytes().as_ptr(), size) };
            }
            Ok(())
        }),
        _ => return None,
    })
}

fn resolve(space: Space, address: i128, size: usize) -> Result<*mut u8, Fault> {
    let mut address = address as usize;
    if space == Space::Shared {
        address += MEMORY.with_borrow(|memory| memory.check(address, size).map(|()| memory.base()))?;
    } else if !address.is_multiple_of(size) {
        return Err(format!("the access is misaligned: {size} bytes at {address:#x}"));
    }
    Ok(std::ptr::with_exposed_provenance_mut(address))
}
