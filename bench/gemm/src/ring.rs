//! The ring of buffers between the producer and the consumers.

use core::mem::offset_of;

use ptx_runtime::mbarrier::{self, Mbarrier};
use ptx_runtime::{SharedPtr, bf16, cluster, warp};

use crate::{CLUSTER, CONSUMER_WARPS, TILE_K, TILE_M, TILE_N};

const STAGES: usize = 4;

type SliceOfA = [[bf16; TILE_K]; TILE_M];
type SliceOfB = [[bf16; TILE_K]; TILE_N];

/// The ring's shared memory. The swizzle repeats every 1,024 bytes.
#[repr(C, align(1024))]
pub struct Memory {
    a: [SliceOfA; STAGES],
    b: [SliceOfB; STAGES],
    /// A phase ends when the stage's bytes have landed, from both blocks' loads.
    full: [Mbarrier; STAGES],
    /// A phase ends when the consumers of both blocks are done with the stage, since a load of B writes to both.
    empty: [Mbarrier; STAGES],
}

/// One buffer of the ring.
pub struct Stage {
    pub a: SharedPtr<SliceOfA>,
    pub b: SharedPtr<SliceOfB>,
    /// Where loads into it count their bytes.
    pub full: SharedPtr<Mbarrier>,
    empty: SharedPtr<Mbarrier>,
}

/// One thread's place in the ring.
pub struct Ring {
    memory: SharedPtr<Memory>,
    /// How many stages it has taken.
    taken: u32,
}

impl Ring {
    pub fn new(memory: SharedPtr<Memory>) -> Self {
        Self { memory, taken: 0 }
    }

    /// Sets up the barriers. One thread calls it, and the cluster synchronises before any use.
    pub unsafe fn init(&self) {
        for position in 0..STAGES as u32 {
            let stage = self.stage(position);
            unsafe {
                mbarrier::init(stage.full, 1);
                mbarrier::init(stage.empty, (CLUSTER * CONSUMER_WARPS) as u32);
            }
        }
        mbarrier::fence_init();
    }

    /// Waits until the next stage may be overwritten, and has it expect all its bytes.
    pub unsafe fn next_empty(&mut self) -> Stage {
        let (stage, parity) = self.take();
        unsafe {
            // This is the phase of the lap before, which on the first lap counts as over.
            mbarrier::wait(stage.empty, parity ^ 1);
            mbarrier::arrive_expect_tx(stage.full, size_of::<(SliceOfA, SliceOfB)>() as u32);
        }
        stage
    }

    /// Waits until the next stage is loaded.
    pub unsafe fn next_full(&mut self) -> Stage {
        let (stage, parity) = self.take();
        unsafe { mbarrier::wait(stage.full, parity) };
        stage
    }

    /// Tells both producers that this warp is done with a stage: the last one taken if `ago` is 1, and so on.
    pub unsafe fn release(&self, ago: u32) {
        let block = warp::lane_id();
        if block < CLUSTER as u32 {
            unsafe { mbarrier::arrive_remote(cluster::map(self.stage(self.taken.wrapping_sub(ago)).empty, block)) };
        }
    }

    /// The next stage, and the parity of the lap.
    fn take(&mut self) -> (Stage, u32) {
        let position = self.taken;
        self.taken = position.wrapping_add(1);
        (self.stage(position), position / STAGES as u32 % 2)
    }

    fn stage(&self, position: u32) -> Stage {
        let index = position as usize % STAGES;
        Stage {
            a: self.memory.byte_add(offset_of!(Memory, a)).cast().add(index),
            b: self.memory.byte_add(offset_of!(Memory, b)).cast().add(index),
            full: self.memory.byte_add(offset_of!(Memory, full)).cast().add(index),
            empty: self.memory.byte_add(offset_of!(Memory, empty)).cast().add(index),
        }
    }
}
