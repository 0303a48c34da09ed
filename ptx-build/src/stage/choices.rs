//! Keeping a choice between a float and a constant from becoming a `min` or a `max`.
//!
//! For `if x < 0.0 { x } else { 0.0 }` the back end writes `min`, which gives −0 for −0. For `if x > 3.0 { 3.0 } else
//! { x }` ptxas does the like, and loses a NaN's bits. So such a choice is made between the floats' bits.

use super::signs;
use crate::error::Result;
use crate::llvm::snippets::Snippets;
use crate::llvm::{Kind, Module, Opcode};

pub(super) fn choose_bits(module: &Module) -> Result<()> {
    let mut snippets = Snippets::new(module);
    for choice in module.instructions().into_iter().filter(|instruction| instruction.is(Opcode::Select)) {
        let (Kind::Float(bits), &[condition, first, second]) = (choice.ty().kind(), &choice.operands()[..]) else {
            continue;
        };
        let (constant, other) = if first.is_constant() { (first, second) } else { (second, first) };
        let is_bound =
            constant.is_constant() && condition.is(Opcode::FloatCompare) && condition.operands().contains(&other);
        if !is_bound || !(constant.is_zero() || signs::bits_are_seen(choice)) {
            continue;
        }
        let (ty, register) = (choice.ty(), ['h', 'r', 'l'][bits.ilog2() as usize - 4]);
        // The back end would see the choice again in a mask that it could follow.
        let body = format!(
            "%known = sext i1 %a to i{bits}
             %mask = call i{bits} asm \"mov.b{bits} $0, $1;\", \"={register},{register}\"(i{bits} %known) memory(none)
             %first = bitcast {ty} %b to i{bits}
             %second = bitcast {ty} %c to i{bits}
             %both = xor i{bits} %first, %second
             %change = and i{bits} %both, %mask
             %chosen = xor i{bits} %second, %change
             %result = bitcast i{bits} %chosen to {ty}
             ret {ty} %result"
        );
        snippets.replace(choice, &[condition, first, second], &body);
    }
    snippets.finish().map(drop)
}
