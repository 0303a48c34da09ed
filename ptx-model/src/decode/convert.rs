//! Decodes `cvt` and `cvt.pack`.

use ptx_isa::Type;

use super::mnemonic::{Mnemonic, format, int};
use crate::ops::Int;
use crate::ops::float::{Convert, Modifiers};

pub(super) fn decode(mnemonic: &Mnemonic) -> Option<Convert> {
    if mnemonic.has("pack") {
        // `.u2` and `.s2` are the type of no operand, so they are known only as words.
        let signed = mnemonic.number_after("u").is_none();
        let bits = mnemonic.number_after(if signed { "s" } else { "u" })? as u32;
        return Some(Convert::Pack(Int { bits, signed }));
    }
    let &[to, from] = mnemonic.types.as_slice() else { return None };
    if mnemonic.has("pzo") || mnemonic.words.iter().any(|word| word.starts_with("scaled::")) {
        return None;
    }
    let written = mnemonic.modifiers();
    // `.ftz` acts on `.f32` alone, and the hardware ignores it on the way to `.f16`.
    let flushes = |ty: Type| written.ftz && ty.name == "f32" && to.name != "f16";
    let (ftz, modifiers) = (flushes(from), Modifiers { ftz: flushes(to), ..written });
    let whole = ["rni", "rzi", "rmi", "rpi"].iter().any(|word| mnemonic.has(word));
    Some(match (to.is_integer(), from.is_integer()) {
        (true, true) => Convert::Integers { to: int(to), from: int(from), saturates: written.sat },
        (true, false) => {
            Convert::ToInteger { to: int(to), from: format(from)?.encoding, rounding: written.rounding, ftz }
        }
        (false, true) => Convert::FromInteger { to: format(to)?.encoding, from: int(from), modifiers },
        _ if to.name == "f32" && matches!(from.name, "f32" | "bf16") && !(whole || written.ftz || written.sat) => {
            Convert::Shift(32 - from.bits)
        }
        _ if mnemonic.has("rna") => Convert::Tf32Away { satfinite: written.satfinite },
        _ if mnemonic.has("rs") => return None,
        _ => Convert::Floats { to: format(to)?, from: format(from)?, ftz, whole, modifiers },
    })
}
