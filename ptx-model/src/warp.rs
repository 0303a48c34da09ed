//! Warp collectives. The lanes gather their values, and each works out its own result from them.

use std::rc::Rc;

use crate::instruction::Instruction;
use crate::launch::{self, Gathered, Request, lanes, with_thread};
use crate::semantics::{Fault, Semantics, Site};

pub(crate) fn decode(instruction: &Instruction) -> Option<Semantics> {
    let mode = *instruction.words.iter().skip(1).find(|&&word| word != "sync").unwrap_or(&"");
    Some(match (instruction.opcode(), mode) {
        ("shfl", _) => shuffle(mode),
        ("vote", "all") => collective(|warp, _| [(holding(warp, 1) == warp.lanes).into(), 0]),
        ("vote", "any") => collective(|warp, _| [(holding(warp, 1) != 0).into(), 0]),
        ("vote", "uni") => collective(|warp, own| [(holding(warp, own) == warp.lanes).into(), 0]),
        ("vote", "ballot") => collective(|warp, _| [holding(warp, 1).into(), 0]),
        ("match", "any") => collective(|warp, own| [holding(warp, own).into(), 0]),
        ("match", "all") => {
            collective(|warp, own| if holding(warp, own) == warp.lanes { [warp.lanes.into(), 1] } else { [0, 0] })
        }
        ("redux", _) if !instruction.has("f32") => {
            let combine = crate::atomic::integer_operation(mode)?;
            collective(move |warp, own| {
                [lanes(warp.lanes).map(|lane| warp.values[lane]).reduce(combine).unwrap_or(own), 0]
            })
        }
        ("elect", _) => Semantics::effect(|inputs, outputs, site| {
            let leader = gather(inputs[0], 0, site)?.lanes.trailing_zeros();
            outputs[0] = leader.into();
            outputs[1] = (leader == own_lane()).into();
            Ok(())
        }),
        ("activemask", _) => Semantics::effect(|_, outputs, site| {
            outputs[0] = launch::request(Request::Active, site)?.lanes.into();
            Ok(())
        }),
        _ => return None,
    })
}

/// Waits for the lanes of `mask`, and gives each the values of all.
pub(crate) fn gather(mask: i128, value: i128, site: Site) -> Result<Rc<Gathered>, Fault> {
    let (mask, lane) = (mask as u32, own_lane());
    if mask >> lane & 1 == 0 {
        return Err(format!("its own lane, {lane}, is missing from the mask {mask:#010x}"));
    }
    launch::request(Request::Warp { mask, value }, site)
}

fn own_lane() -> u32 {
    with_thread(|thread| thread.lane())
}

/// An instruction whose operands are a value and a mask.
fn collective(results: impl Fn(&Gathered, i128) -> [i128; 2] + Send + Sync + 'static) -> Semantics {
    Semantics::effect(move |inputs, outputs, site| {
        [outputs[0], outputs[1]] = results(&*gather(inputs[1], inputs[0], site)?, inputs[0]);
        Ok(())
    })
}

/// The mask of the lanes that brought `value`.
fn holding(warp: &Gathered, value: i128) -> u32 {
    lanes(warp.lanes).filter(|&lane| warp.values[lane] == value).fold(0, |mask, lane| mask | 1 << lane)
}

fn shuffle(mode: &str) -> Semantics {
    let source: fn(i32, i32, i32) -> i32 = match mode {
        "up" => |lane, b, _| lane - b,
        "down" => |lane, b, _| lane + b,
        "bfly" => |lane, b, _| lane ^ b,
        _ => |lane, b, segment| lane & segment | b & !segment,
    };
    let upwards = mode == "up";
    Semantics::effect(move |inputs, outputs, site| {
        let (lane, b, c, mask) = (own_lane() as i32, inputs[1] as i32 & 31, inputs[2] as i32, inputs[3]);
        let segment = c >> 8 & 31;
        let (wanted, bound) = (source(lane, b, segment), lane & segment | c & 31 & !segment);
        let in_range = if upwards { wanted >= bound } else { wanted <= bound };
        let from = if in_range { wanted } else { lane };
        let warp = gather(mask, inputs[0], site)?;
        if warp.lanes >> from & 1 == 0 {
            let why = if mask >> from & 1 == 0 { "is missing from" } else { "has no thread, though it is in" };
            return Err(format!("it reads lane {from}, which {why} the mask {mask:#010x}"));
        }
        outputs[0] = warp.values[from as usize];
        outputs[1] = in_range.into();
        Ok(())
    })
}
