//! Says who waits for what.

use ptx_model::decode::Operation;
use ptx_model::ops::lanes;

use super::context::Context;
use super::warp::{Group, Poll, Wait, Warp};
use crate::error::{Fault, FaultKind, Witness};
use crate::program::Action;
use crate::sync::MbarrierState;

const MOST_PLACES: usize = 8;

/// The fault of a cluster in which nothing more will happen. Threads that wait alike in a block are listed once.
pub(super) fn report(context: &Context, warps: &[Warp], message: String) -> Fault {
    let mut waits: Vec<(&Warp, &Group, usize, String, u32)> = Vec::new();
    for warp in warps {
        let waiting =
            warp.waiting.iter().map(|(group, wait)| (group, group.step, describe_wait(context, warp, group, *wait)));
        let spinning = warp
            .ready
            .iter()
            .map(|group| (group, group.last_poll.map_or(group.step, |poll| poll.step), describe_spin(group.last_poll)));
        for (group, step, note) in waiting.chain(spinning) {
            match waits.iter_mut().find(|known| known.0.id.block == warp.id.block && known.2 == step && known.3 == note)
            {
                Some(known) => known.4 += group.lanes.count_ones(),
                None => waits.push((warp, group, step, note, group.lanes.count_ones())),
            }
        }
    }
    let help = warps.iter().find_map(|warp| advice(context, warp));
    let places = waits.into_iter().take(MOST_PLACES).map(|(warp, group, step, note, threads)| {
        let note = if threads == 1 { note } else { format!("(and {} more) {note}", threads - 1) };
        context.place(
            Witness { cluster: context.common.index, warp: warp.id.in_cluster, lane: group.first_lane(), step, note },
            &Group { step, ..group.clone() },
        )
    });
    Fault { kind: FaultKind::Deadlock, message, places: places.collect(), help }
}

/// What would mend a wait of this warp's, if it is of a common kind.
fn advice(context: &Context, warp: &Warp) -> Option<&'static str> {
    let for_lanes = warp.waiting.iter().find(|(_, wait)| matches!(wait, Wait::Lanes { .. }));
    let is_at_mbarrier = |group: &Group| group.last_poll.is_some_and(|poll| poll.mbarrier.is_some());
    match for_lanes.map(|(group, _)| &context.plan.program.steps[group.step].action) {
        Some(Action::Common(Operation::Collective(_), _)) => {
            Some("each lane of a mask must come to the same kind of instruction, with the same mask")
        }
        Some(Action::Common(Operation::Barrier(barrier), _)) if barrier.aligned => Some(
            "all lanes of a warp must reach an aligned barrier by the same instruction; `barrier.sync` needs no such thing",
        ),
        Some(_) => None,
        None => warp.ready.iter().any(is_at_mbarrier).then_some(
            "check the count in `mbarrier.init`, the bytes in `expect_tx`, and the parity that is waited for",
        ),
    }
}

fn describe_wait(context: &Context, warp: &Warp, group: &Group, wait: Wait) -> String {
    let block = &context.common.blocks[warp.id.block];
    match wait {
        Wait::Lanes { mask, .. } => {
            format!("waits for the lanes {:#010x} of its warp", mask & warp.running & !group.lanes)
        }
        Wait::Barrier(id) => {
            let arrivals = &block.barriers[id];
            match lanes(block.running & !arrivals.arrived).next() {
                Some(absent) => {
                    let count = arrivals.arrived.count_ones();
                    format!(
                        "waits at barrier {id}, where {count} of {} warps have arrived, and warp {absent} has not",
                        arrivals.expected
                    )
                }
                None => {
                    format!("waits at barrier {id} for {} threads, more than the block has", 32 * arrivals.expected)
                }
            }
        }
        Wait::Cluster => format!(
            "waits at the cluster's barrier, where {} threads have not arrived",
            context.common.barrier.missing()
        ),
        Wait::Warpgroup(end) => {
            let straggler = block.tensor_cores.straggler(warp.id.in_block, end, block.running).unwrap_or_default();
            format!("waits for a `wgmma` that warp {straggler} has not issued")
        }
    }
}

fn describe_spin(poll: Option<Poll>) -> String {
    match poll {
        Some(Poll { mbarrier: Some(bits), .. }) => format!("waits for an mbarrier {}", MbarrierState::from_bits(bits)),
        Some(_) => "waits for a change of memory that no thread makes".into(),
        None => "loops for ever".into(),
    }
}
