//! A ring of buffers in shared memory, which one thread fills with TMA while others work on them (sm_90).
//!
//! Each thread has its own [`Ring`] on the same [`Stages`], and takes every stage in turn: the producer with
//! [`next_empty`](Ring::next_empty), and the consumers with [`next_full`](Ring::next_full).
//!
//! ```no_run
//! use ptx_runtime::pipeline::{Ring, Stages};
//! use ptx_runtime::{shared, thread, tma};
//!
//! #[repr(align(16))]
//! struct Chunk([f32; 256]);
//!
//! /// Thread 0 loads the chunks, and thread 32 adds up their first elements.
//! unsafe fn sum(chunks: &[Chunk]) -> f32 {
//!     let (mut ring, mut sum) = (Ring::new(shared!(Stages<Chunk, 4>)), 0.0);
//!     unsafe {
//!         if thread::thread_idx_x() == 0 {
//!             ring.init(1);
//!         }
//!         thread::sync_threads();
//!         for chunk in chunks {
//!             if thread::thread_idx_x() == 0 {
//!                 let stage = ring.next_empty();
//!                 tma::load_bytes(stage.buffer, chunk, 1024, stage.full, None);
//!             } else if thread::thread_idx_x() == 32 {
//!                 let stage = ring.next_full();
//!                 sum += stage.buffer.cast::<f32>().read();
//!                 tma::fence_shared();
//!                 stage.release();
//!             }
//!         }
//!     }
//!     sum
//! }
//! ```

use core::mem::offset_of;

use crate::mbarrier::{self, Mbarrier};
use crate::{SharedPtr, cluster};

/// The shared memory of a ring of `N` buffers of type `T`. Declare it with `shared!(Stages<T, N>)`.
#[derive(Debug)]
#[repr(C)]
pub struct Stages<T, const N: usize> {
    buffers: [T; N],
    /// A phase ends when a buffer's bytes have landed.
    full: [Mbarrier; N],
    /// A phase ends when all its consumers have released it.
    empty: [Mbarrier; N],
}

/// One thread's place in a ring.
#[derive(Debug)]
pub struct Ring<T, const N: usize> {
    stages: SharedPtr<Stages<T, N>>,
    next: u32,
    /// Whether the thread is on an odd lap.
    parity: u32,
}

/// One buffer of a ring.
#[derive(Debug)]
pub struct Stage<T> {
    /// The buffer.
    pub buffer: SharedPtr<T>,
    /// The barrier on which loads into the buffer count their bytes.
    pub full: SharedPtr<Mbarrier>,
    empty: SharedPtr<Mbarrier>,
}

impl<T, const N: usize> Ring<T, N> {
    /// The place before the first stage.
    #[inline(always)]
    pub const fn new(stages: SharedPtr<Stages<T, N>>) -> Self {
        const { assert!(N > 0, "a ring needs at least one stage") };
        Self { stages, next: 0, parity: 0 }
    }

    /// Sets up the barriers, for stages that are empty again after so many `releases`: `mbarrier.init`.
    ///
    /// # Safety
    ///
    /// One thread calls it, once, and `releases` is from 1 to 2²⁰ − 1. All who use the ring, in any block of the cluster,
    /// then synchronise with that thread.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub unsafe fn init(&self, releases: u32) {
        for index in 0..N {
            let stage = self.stage(index);
            unsafe {
                mbarrier::init(stage.full, 1);
                mbarrier::init(stage.empty, releases);
            }
        }
        mbarrier::fence_init();
    }

    /// Waits until the next stage may be overwritten, and has it expect all its bytes: `mbarrier.arrive.expect_tx`.
    ///
    /// # Safety
    ///
    /// The ring is initialised, and this is its one producer. Loads of `size_of::<T>()` bytes in all will follow.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub unsafe fn next_empty(&mut self) -> Stage<T> {
        let (stage, parity) = self.advance();
        unsafe {
            // This is the phase of the lap before, which on the first lap counts as over.
            mbarrier::wait(stage.empty, parity ^ 1);
            mbarrier::arrive_expect_tx(stage.full, size_of::<T>() as u32);
        }
        stage
    }

    /// Waits until the next stage is loaded: `mbarrier.try_wait.parity`.
    ///
    /// # Safety
    ///
    /// The ring is initialised, and the stage is not filled again until this thread, or one that waits for it, releases it.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub unsafe fn next_full(&mut self) -> Stage<T> {
        let (stage, parity) = self.advance();
        unsafe { mbarrier::wait(stage.full, parity) };
        stage
    }

    /// The next stage, and the parity of its lap.
    #[inline(always)]
    fn advance(&mut self) -> (Stage<T>, u32) {
        let taken = (self.stage(self.next as usize), self.parity);
        self.next += 1;
        if self.next == N as u32 {
            (self.next, self.parity) = (0, self.parity ^ 1);
        }
        taken
    }

    #[inline(always)]
    const fn stage(&self, index: usize) -> Stage<T> {
        Stage {
            buffer: self.stages.cast().add(index),
            full: self.stages.byte_add(offset_of!(Stages<T, N>, full)).cast().add(index),
            empty: self.stages.byte_add(offset_of!(Stages<T, N>, empty)).cast().add(index),
        }
    }
}

impl<T> Stage<T> {
    /// Counts one release of the stage: `mbarrier.arrive`.
    ///
    /// # Safety
    ///
    /// It came from [`Ring::next_full`], and a release is still due. Those for whom this thread speaks are done with it:
    /// they have waited for their `wgmma`s, or called [`fence_shared`](crate::tma::fence_shared) after their own loads.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub unsafe fn release(&self) {
        unsafe { mbarrier::arrive(self.empty) }
    }

    /// Counts one in the block with this `rank`, whose producer multicasts into the stage: `mbarrier.arrive.shared::cluster`.
    ///
    /// # Safety
    ///
    /// As for [`release`](Self::release), and that block has not exited.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
    pub unsafe fn release_to(&self, rank: u32) {
        unsafe { mbarrier::arrive_remote(cluster::map(self.empty, rank)) }
    }
}
