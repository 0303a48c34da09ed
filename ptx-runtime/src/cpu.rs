//! Launches kernels on the CPU, for tests. This module doesn't exist on the GPU.
//!
//! ```
//! use ptx_runtime::{cpu, kernel, ptx, shared};
//!
//! /// Reverses 64 words in place.
//! #[kernel]
//! pub unsafe fn reverse(words: *mut u32) {
//!     let tile = shared!([u32; 64]);
//!     let t: u32;
//!     unsafe {
//!         ptx! { mov.u32 t, %tid.x; }
//!         tile.at(t as usize).write(*words.add(t as usize));
//!         ptx! { bar.sync 0; }
//!         *words.add(t as usize) = tile.at(63 - t as usize).read();
//!     }
//! }
//!
//! let mut words: Vec<u32> = (0..64).collect();
//! let pointer = words.as_mut_ptr();
//! cpu::launch(1, 64, || unsafe { reverse(pointer) });
//! assert!(words.into_iter().eq((0..64).rev()));
//! ```
//!
//! The grid's threads take turns on the calling thread, in the same order every time; each [`Launch::seed`] gives
//! another. A turn ends at a barrier, a warp collective, an `atom`, a volatile or ordered load, a fence or a `nanosleep`,
//! and after 1,024 plain loads in `ptx!`.
//! A loop around Rust's own `read_volatile` or atomics never lets the others run, so the process stops with a message
//! when a turn has taken 20 seconds, or as many as the variable `PTX_TURN_SECONDS` says. The simulator, which
//! `cargo ptx run` starts, runs such loops and every instruction that has no model here.

use ptx_model::Geometry;

/// The size of a grid or a block: `x`, `(x, y)` or `(x, y, z)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dim([u32; 3]);

impl From<Dim> for [u32; 3] {
    fn from(sizes: Dim) -> Self {
        sizes.0
    }
}

impl From<u32> for Dim {
    fn from(x: u32) -> Self {
        Self([x, 1, 1])
    }
}

impl From<(u32, u32)> for Dim {
    fn from((x, y): (u32, u32)) -> Self {
        Self([x, y, 1])
    }
}

impl From<(u32, u32, u32)> for Dim {
    fn from((x, y, z): (u32, u32, u32)) -> Self {
        Self([x, y, z])
    }
}

/// Calls `kernel` once as each thread of a `grid` of blocks, and returns when all have ended.
///
/// # Panics
///
/// If no GPU could launch these sizes, if the options of the `#[kernel]` forbid them, or if a thread panics. A thread
/// does so, naming itself and the cause, where a GPU would hang, fault or give an undefined result:
///
/// - at a barrier or a warp collective that a thread which is still running never reaches;
/// - at a warp collective whose mask lacks the thread's own lane;
/// - at a shared access that is out of bounds, at any access that is misaligned, and at one to the wrong kind of memory;
/// - when all threads spin on memory that doesn't change;
/// - at `trap`, and at an instruction that has no model.
#[track_caller]
pub fn launch(grid: impl Into<Dim>, block: impl Into<Dim>, kernel: impl Fn()) {
    Launch::new(grid, block).run(kernel);
}

/// As [`launch`], with `bytes` of [`dynamic_shared`](crate::dynamic_shared) memory for each block.
///
/// ```
/// use ptx_runtime::{cpu, dynamic_shared};
///
/// cpu::launch_with_shared((2, 2), 1, 1024, || unsafe {
///     let last = dynamic_shared::<u32>().add(255);
///     last.write(7);
///     assert_eq!(last.read(), 7);
/// });
/// ```
///
/// # Panics
///
/// As [`launch`] does.
#[track_caller]
pub fn launch_with_shared(grid: impl Into<Dim>, block: impl Into<Dim>, bytes: usize, kernel: impl Fn()) {
    Launch::new(grid, block).shared(bytes).run(kernel);
}

/// A [`launch`] with options. Lock-free code should be tried with many seeds:
///
/// ```
/// use ptx_runtime::{cpu, ptx};
///
/// for seed in 0..20 {
///     let mut total = 0_u32;
///     let pointer = &raw mut total;
///     cpu::Launch::new(2, 32).seed(seed).run(|| unsafe {
///         ptx! { red.add.u32 [pointer], 1; }
///     });
///     assert_eq!(total, 64);
/// }
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use = "nothing runs until `run` is called"]
pub struct Launch {
    geometry: Geometry,
    seed: Option<u64>,
}

impl Launch {
    /// A `grid` of blocks, with no dynamic shared memory and no seed.
    pub fn new(grid: impl Into<Dim>, block: impl Into<Dim>) -> Self {
        Self { geometry: Geometry::new(grid.into().0, block.into().0), seed: None }
    }

    /// Gives each block `bytes` of [`dynamic_shared`](crate::dynamic_shared) memory.
    pub fn shared(self, bytes: usize) -> Self {
        Self { geometry: Geometry { dynamic_shared: bytes, ..self.geometry }, ..self }
    }

    /// Interleaves the threads of several blocks at random, in the same way for the same seed. A turn then also ends at a
    /// `red`, and at a volatile or ordered store.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Calls `kernel` once as each thread, and returns when all have ended.
    ///
    /// # Panics
    ///
    /// As [`launch`] does.
    #[track_caller]
    pub fn run(self, kernel: impl Fn()) {
        ptx_model::launch(self.geometry, self.seed, &kernel);
    }
}
