//! Barriers and fences.

use std::sync::atomic::{Ordering, fence};

use crate::instruction::Instruction;
use crate::launch::{self, Barrier, Request};
use crate::semantics::Semantics;
use crate::warp;

pub(crate) fn decode(instruction: &Instruction) -> Option<Semantics> {
    Some(match instruction.opcode() {
        "bar" if instruction.has("warp") => {
            Semantics::effect(|inputs, _, site| warp::gather(inputs[0], 0, site).map(drop))
        }
        "bar" | "barrier" if !instruction.has("cluster") => block_barrier(instruction),
        "fence" | "membar" => Semantics::effect(|_, _, site| {
            fence(Ordering::SeqCst);
            launch::pause(site)
        }),
        // Launches never overlap.
        "griddepcontrol" => Semantics::nothing(),
        _ => return None,
    })
}

fn block_barrier(instruction: &Instruction) -> Semantics {
    let (waits, reduces) = (!instruction.has("arrive"), instruction.has("red"));
    let aligned = instruction.opcode() == "bar" || instruction.has("aligned");
    let last = instruction.inputs.len() - 1;
    let counted = last > usize::from(reduces);
    let reduce: fn([usize; 2]) -> usize = match instruction.find(&["and", "or"]) {
        Some("and") => |[against, _]| (against == 0).into(),
        Some(_) => |[_, votes]| (votes != 0).into(),
        None => |[_, votes]| votes,
    };
    Semantics::effect(move |inputs, outputs, site| {
        let (id, threads) = (inputs[0] as usize, if counted { inputs[1] as usize } else { 0 });
        if id > 15 {
            return Err(format!("there is no barrier {id}: a block's are 0 to 15"));
        }
        if !threads.is_multiple_of(32) || threads == 0 && !waits {
            return Err(format!("it counts {threads} threads, which is not a positive multiple of 32"));
        }
        let barrier = Barrier { id, warps: (threads != 0).then_some(threads / 32), waits, aligned };
        let request = Request::Barrier { barrier, vote: reduces && inputs[last] == 1 };
        outputs[0] = reduce(launch::request(request, site)?.votes) as i128;
        Ok(())
    })
}
