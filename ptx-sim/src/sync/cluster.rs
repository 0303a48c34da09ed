//! `barrier.cluster`, which counts threads and not warps.

use crate::error::{FaultKind, Outcome, fault};

/// Masks of the lanes of one warp.
#[derive(Clone, Copy, Default, Hash)]
struct Members {
    running: u32,
    /// Those that have arrived since the barrier last opened.
    arrived: u32,
    /// Those that have arrived, and not yet waited.
    to_wait: u32,
}

#[derive(Default, Hash)]
pub(crate) struct ClusterBarrier {
    warps: Vec<Members>,
    /// The running threads that have yet to arrive.
    missing: u32,
    /// Whether it has opened an odd number of times.
    pub parity: bool,
}

impl ClusterBarrier {
    /// Starts anew, with these lanes in each warp of the cluster.
    pub fn reset(&mut self, warps: impl Iterator<Item = u32>) {
        self.warps.clear();
        self.warps.extend(warps.map(|running| Members { running, ..Members::default() }));
        self.open();
        self.parity = false;
    }

    fn open(&mut self) {
        self.parity = !self.parity;
        self.warps.iter_mut().for_each(|warp| warp.arrived = 0);
        self.missing = self.warps.iter().map(|warp| warp.running.count_ones()).sum();
    }

    fn stop_missing(&mut self, lanes: u32) {
        self.missing -= lanes.count_ones();
        if self.missing == 0 {
            self.open();
        }
    }

    pub fn arrive(&mut self, warp: usize, lanes: u32) -> Outcome {
        let members = &mut self.warps[warp];
        if members.arrived & lanes != 0 {
            return fault(
                FaultKind::Operands,
                "the thread has already arrived at the cluster's barrier, which has not opened since",
            );
        }
        members.arrived |= lanes;
        members.to_wait |= lanes;
        self.stop_missing(lanes);
        Ok(())
    }

    /// Ends the wait of some lanes, if the barrier has opened since they arrived.
    pub fn try_wait(&mut self, warp: usize, lanes: u32) -> bool {
        let members = &mut self.warps[warp];
        let has_opened = members.arrived & lanes == 0 && members.to_wait & lanes == lanes;
        members.to_wait &= if has_opened { !lanes } else { u32::MAX };
        has_opened
    }

    /// Those of `lanes` that have not arrived since the barrier last opened.
    pub fn absent(&self, warp: usize, lanes: u32) -> u32 {
        lanes & !self.warps[warp].arrived
    }

    /// Goes on without lanes that have ended.
    pub fn leave(&mut self, warp: usize, lanes: u32) {
        self.warps[warp].running &= !lanes;
        self.stop_missing(self.absent(warp, lanes));
    }

    pub fn missing(&self) -> u32 {
        self.missing
    }
}
