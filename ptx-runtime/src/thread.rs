//! Where a thread is in its launch, and the barriers of its block.
//!
//! The names and signatures are those of `cuda_std::thread`, except that the barriers which reduce are `unsafe`.
//!
//! ```
//! use ptx_runtime::{cpu, shared, thread};
//!
//! // Each block reverses its 64 numbers.
//! let mut numbers: [u32; 128] = core::array::from_fn(|i| i as u32);
//! let data = numbers.as_mut_ptr();
//! cpu::launch(2, 64, || unsafe {
//!     let (tile, own) = (shared!([u32; 64]), data.add(thread::index_1d() as usize));
//!     tile.at(thread::thread_idx_x() as usize).write(*own);
//!     thread::sync_threads();
//!     *own = tile.at(63 - thread::thread_idx_x() as usize).read();
//! });
//! assert_eq!([numbers[0], numbers[63], numbers[64]], [63, 0, 127]);
//! ```

use core::hint::assert_unchecked;

pub use crate::control::nanosleep;
use crate::ptx;

/// A position in two dimensions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct UVec2 {
    pub x: u32,
    pub y: u32,
}

/// A position or a size in three dimensions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct UVec3 {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}

impl From<UVec2> for [u32; 2] {
    #[inline(always)]
    fn from(UVec2 { x, y }: UVec2) -> Self {
        [x, y]
    }
}

impl From<UVec3> for [u32; 3] {
    #[inline(always)]
    fn from(UVec3 { x, y, z }: UVec3) -> Self {
        [x, y, z]
    }
}

/// Defines a function for each axis of a special register, and one for all three.
macro_rules! geometry {
    ($($what:literal $all:ident = %$register:ident { $($one:ident: $axis:ident in $least:literal..=$most:literal),* })*) => {$(
        $(
            #[doc = concat!($what, " along ", stringify!($axis), ": `%", stringify!($register), ".", stringify!($axis), "`.")]
            ///
            /// ```
            /// # use ptx_runtime::{cpu, thread};
            #[doc = concat!("cpu::launch(1, 1, || assert_eq!(thread::", stringify!($one), "(), ", $least, "));")]
            /// ```
            #[inline(always)]
            pub fn $one() -> u32 {
                let value: u32;
                ptx! { mov.u32 value, %$register.$axis; }
                // SAFETY: no launch goes beyond these. They spare bounds checks and 64-bit arithmetic.
                unsafe { assert_unchecked(matches!(value, $least..=$most)) };
                value
            }
        )*

        #[doc = concat!($what, ": `%", stringify!($register), "`.")]
        ///
        /// ```
        /// # use ptx_runtime::{cpu, thread::*};
        #[doc = concat!("cpu::launch(2, 3, || assert_eq!(<[u32; 3]>::from(", stringify!($all), "()), [", stringify!($($one()),*), "]));")]
        /// ```
        #[inline(always)]
        pub fn $all() -> UVec3 {
            UVec3 { $($axis: $one()),* }
        }
    )*};
}

geometry! {
    "The thread's index in its block" thread_idx = %tid {
        thread_idx_x: x in 0..=1023, thread_idx_y: y in 0..=1023, thread_idx_z: z in 0..=63
    }
    "The block's size in threads" block_dim = %ntid {
        block_dim_x: x in 1..=1024, block_dim_y: y in 1..=1024, block_dim_z: z in 1..=64
    }
    "The block's index in the grid" block_idx = %ctaid {
        block_idx_x: x in 0..=0x7fff_fffe, block_idx_y: y in 0..=65534, block_idx_z: z in 0..=65534
    }
    "The grid's size in blocks" grid_dim = %nctaid {
        grid_dim_x: x in 1..=0x7fff_ffff, grid_dim_y: y in 1..=65535, grid_dim_z: z in 1..=65535
    }
}

/// The thread's index in the grid along x: `%ctaid.x * %ntid.x + %tid.x`, which wraps beyond 2³² threads.
///
/// The [module](self) has an example.
#[inline(always)]
pub fn index_1d() -> u32 {
    block_idx_x().wrapping_mul(block_dim_x()).wrapping_add(thread_idx_x())
}

/// The same as [`index_1d`], along x and y.
///
/// ```
/// # use ptx_runtime::{cpu, thread};
/// cpu::launch(2, 3, || assert_eq!(thread::index_2d(), thread::UVec2 { x: thread::index_1d(), y: 0 }));
/// ```
#[inline(always)]
pub fn index_2d() -> UVec2 {
    UVec2 { x: index_1d(), y: block_idx_y() * block_dim_y() + thread_idx_y() }
}

/// The same as [`index_1d`], along x, y and z.
///
/// ```
/// # use ptx_runtime::{cpu, thread};
/// cpu::launch(2, 3, || assert_eq!(thread::index_3d(), thread::UVec3 { x: thread::index_1d(), y: 0, z: 0 }));
/// ```
#[inline(always)]
pub fn index_3d() -> UVec3 {
    let UVec2 { x, y } = index_2d();
    UVec3 { x, y, z: block_idx_z() * block_dim_z() + thread_idx_z() }
}

/// The thread's number in a launch of any shape, block by block with x fastest. It wraps beyond 2³² threads.
///
/// ```
/// # use ptx_runtime::{cpu, thread};
/// cpu::launch(2, 3, || assert_eq!(thread::index(), thread::index_1d()));
/// ```
#[inline(always)]
pub fn index() -> u32 {
    #[inline(always)]
    fn within(outer: u32, at: UVec3, size: UVec3) -> u32 {
        let plane = outer.wrapping_mul(size.z).wrapping_add(at.z);
        let row = plane.wrapping_mul(size.y).wrapping_add(at.y);
        row.wrapping_mul(size.x).wrapping_add(at.x)
    }
    within(within(0, block_idx(), grid_dim()), thread_idx(), block_dim())
}

/// Whether this is the first thread of the first block.
///
/// ```
/// # use ptx_runtime::{cpu, thread};
/// cpu::launch(2, 3, || assert_eq!(thread::first(), thread::index() == 0));
/// ```
#[inline(always)]
pub fn first() -> bool {
    let (block, thread) = (block_idx(), thread_idx());
    block.x | block.y | block.z | thread.x | thread.y | thread.z == 0
}

/// The number of threads in a warp: `WARP_SZ`, which is 32 on every GPU.
///
/// ```
/// assert_eq!(ptx_runtime::thread::warp_size(), 32);
/// ```
#[inline(always)]
pub const fn warp_size() -> u32 {
    32
}

/// Waits for the block's other threads, and orders memory accesses among them: `barrier.sync 0`.
///
/// Unlike `bar.sync`, that is defined even where the threads of a warp have diverged, so this is safe. The
/// [module](self) has an example.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub fn sync_threads() {
    // SAFETY: without `.aligned`, a misplaced barrier can only hang.
    unsafe {
        ptx! { barrier.sync 0; }
    }
}

/// [`sync_threads`], giving the number of threads whose `predicate` is not 0: `barrier.red.popc`.
///
/// ```
/// # use ptx_runtime::{cpu, thread};
/// cpu::launch(1, 64, || assert_eq!(unsafe { thread::sync_threads_count(thread::index() % 2) }, 32));
/// ```
///
/// # Safety
///
/// Every thread that it meets is in this same function. PTX leaves a barrier undefined where a reduction meets
/// [`sync_threads`] or another kind of reduction.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn sync_threads_count(predicate: u32) -> u32 {
    let count;
    unsafe {
        ptx! { barrier.red.popc.u32 count, 0, (predicate != 0); }
    }
    count
}

/// [`sync_threads`], giving 1 if no thread's `predicate` is 0, and else 0: `barrier.red.and`.
///
/// ```
/// # use ptx_runtime::{cpu, thread};
/// cpu::launch(1, 64, || assert_eq!(unsafe { thread::sync_threads_and(thread::index()) }, 0));
/// ```
///
/// # Safety
///
/// As for [`sync_threads_count`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn sync_threads_and(predicate: u32) -> u32 {
    let all: bool;
    unsafe {
        ptx! { barrier.red.and.pred all, 0, (predicate != 0); }
    }
    all.into()
}

/// [`sync_threads`], giving 0 if every thread's `predicate` is 0, and else 1: `barrier.red.or`.
///
/// ```
/// # use ptx_runtime::{cpu, thread};
/// cpu::launch(1, 64, || assert_eq!(unsafe { thread::sync_threads_or(thread::index()) }, 1));
/// ```
///
/// # Safety
///
/// As for [`sync_threads_count`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn sync_threads_or(predicate: u32) -> u32 {
    let any: bool;
    unsafe {
        ptx! { barrier.red.or.pred any, 0, (predicate != 0); }
    }
    any.into()
}

/// Waits until `threads` threads have come to the block's barrier `id`, and orders their memory accesses: `bar.sync`.
///
/// ```
/// # use ptx_runtime::{cpu, shared, thread};
/// // The first warp hands a number to the second, and doesn't wait.
/// cpu::launch(1, 64, || unsafe {
///     let mailbox = shared!(u32);
///     if thread::thread_idx_x() < 32 {
///         if thread::first() {
///             mailbox.write(7);
///         }
///         thread::barrier_arrive(1, 64);
///     } else {
///         thread::barrier_sync(1, 64);
///         assert_eq!(mailbox.read(), 7);
///     }
/// });
/// ```
///
/// # Safety
///
/// `id` is below 16, and [`sync_threads`] uses 0. `threads` is a multiple of 32, and the same for all that meet. All the
/// threads of a warp make the same call. No thread comes to this barrier with a reduction such as [`sync_threads_count`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn barrier_sync(id: u32, threads: u32) {
    unsafe {
        ptx! { bar.sync id, threads; }
    }
}

/// Counts towards a [`barrier_sync`], which has an example, without waiting: `bar.arrive`.
///
/// # Safety
///
/// As for [`barrier_sync`], and `threads` is not 0. The warp doesn't come to this barrier again until it has opened.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub unsafe fn barrier_arrive(id: u32, threads: u32) {
    unsafe {
        ptx! { bar.arrive id, threads; }
    }
}

/// Orders this thread's memory accesses as the grid sees them. No scope is just a grid, so this is [`device_fence`].
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub fn grid_fence() {
    device_fence();
}

/// Orders this thread's memory accesses as the whole GPU sees them: `membar.gl`.
///
/// ```
/// # let (mut data, mut ready) = (0, false);
/// # let (data, ready) = (&raw mut data, &raw mut ready);
/// unsafe { data.write_volatile(7) };
/// ptx_runtime::thread::device_fence();
/// unsafe { ready.write_volatile(true) };
/// ```
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub fn device_fence() {
    ptx! { membar.gl; }
}

/// The same as [`device_fence`], for the host and other GPUs too: `membar.sys`.
#[inline(always)]
#[cfg_attr(not(target_arch = "nvptx64"), track_caller)]
pub fn system_fence() {
    ptx! { membar.sys; }
}
