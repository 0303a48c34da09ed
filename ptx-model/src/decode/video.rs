//! Decodes video instructions.

use super::argument::{Selector, Value};
use super::mnemonic::int;
use super::statement::{Slot, Statement};
use crate::ops::{Int, Part, Video, VideoForm, VideoOp};

pub(super) fn decode(statement: &Statement) -> Option<Video> {
    let Statement { mnemonic, inputs, outputs, .. } = statement;
    let (opcode, clamp, saturates) = (mnemonic.opcode(), mnemonic.has("clamp"), mnemonic.has("sat"));
    let (name, slots) = (opcode.trim_end_matches(['2', '4']), [outputs.first()?, inputs.first()?, inputs.get(1)?]);
    let op = match name {
        "vadd" => VideoOp::Add,
        "vsub" => VideoOp::Sub,
        "vavrg" => VideoOp::Avrg,
        "vabsdiff" => VideoOp::Absdiff,
        "vmin" => VideoOp::Min,
        "vmax" => VideoOp::Max,
        "vshl" => VideoOp::Shl { clamp },
        "vshr" => VideoOp::Shr { clamp },
        "vset" => VideoOp::Set(mnemonic.relation()?),
        "vmad" => {
            let negated = |index: usize| matches!(inputs[index].value, Value::Register { negated: true, .. });
            let (plus_one, shift) = (mnemonic.has("po"), mnemonic.number_after("shr").unwrap_or(0) as u32);
            let form = VideoForm::MultiplyAdd {
                negates_product: negated(0) != negated(1),
                negates_c: negated(2),
                plus_one,
                shift,
            };
            return Some(Video { form, parts: slots.map(part), saturates });
        }
        _ => return None,
    };
    let Ok(count) = opcode[name.len()..].parse::<u8>() else {
        let form = VideoForm::Scalar { op, second: mnemonic.reduction(), signed: int(mnemonic.types[0]).signed };
        return Some(Video { form, parts: slots.map(part), saturates });
    };
    let digits = |slot: &Slot, first: u8| match selector(slot) {
        Some(selector) => selector.digits,
        None => [0, 1, 2, 3].map(|index| (index < count).then_some(first + index)),
    };
    let (written, from_a, from_b) = (digits(slots[0], 0), digits(slots[1], 0), digits(slots[2], count));
    let pick = |index: usize| written.contains(&Some(index as u8)).then_some([from_a[index]?, from_b[index]?]);
    let form = VideoForm::Simd { op, picks: [0, 1, 2, 3].map(pick), accumulates: mnemonic.has("add") };
    let parts = slots.map(|slot| Part { index: 0, ty: Int { bits: 32 / u32::from(count), ..int(slot.ty) } });
    Some(Video { form, parts, saturates })
}

fn selector(slot: &Slot) -> Option<Selector> {
    if let Value::Register { selector, .. } = slot.value { selector } else { None }
}

fn part(slot: &Slot) -> Part {
    match selector(slot) {
        Some(Selector { bits, digits: [Some(index), ..] }) => {
            Part { index: index.into(), ty: Int { bits, ..int(slot.ty) } }
        }
        _ => Part { index: 0, ty: int(slot.ty) },
    }
}
