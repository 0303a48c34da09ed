//! Special registers, by their PTX names. Those for a thread's position are in [`thread`](crate::thread).

use crate::ptx;

/// Defines a function for each register. Its example shows what it is in a launch of one warp.
macro_rules! registers {
    ($($(#[$doc:meta])* $name:ident: $type:ident $(, $example:literal)?;)*) => {$(
        $(#[$doc])*
        #[doc = concat!("\nReads `%", stringify!($name), "`.")]
        $(
            ///
            /// ```
            /// # use ptx_runtime::{cpu, special::*, warp::lane_id};
            #[doc = concat!("cpu::launch(1, 32, || ", $example, ");")]
            /// ```
        )?
        #[inline(always)]
        pub fn $name() -> $type {
            let value;
            ptx! { mov.$type value, %$name; }
            value
        }
    )*};
}

registers! {
    /// The bit of this lane.
    lanemask_eq: u32, "assert_eq!(lanemask_eq(), 1 << lane_id())";
    /// The bits of the lanes below this one.
    lanemask_lt: u32, "assert_eq!(lanemask_lt().count_ones(), lane_id())";
    /// The bits of this lane and those below it.
    lanemask_le: u32, "assert_eq!(lanemask_le(), lanemask_lt() | lanemask_eq())";
    /// The bits of the lanes above this one.
    lanemask_gt: u32, "assert_eq!(lanemask_gt(), !lanemask_le())";
    /// The bits of this lane and those above it.
    lanemask_ge: u32, "assert_eq!(lanemask_ge(), !lanemask_lt())";

    /// The multiprocessor that runs this thread now. Preemption can change it.
    smid: u32, "assert!(smid() < nsmid())";
    /// One more than the largest [`smid`]. It may exceed the number of multiprocessors.
    nsmid: u32, "assert!(smid() < nsmid())";
    /// The warp's slot in its multiprocessor now, which is not its index in the block. Preemption can change it.
    warpid: u32, "assert!(warpid() < nwarpid())";
    /// One more than the largest [`warpid`].
    nwarpid: u32, "assert!(warpid() < nwarpid())";
    /// A number that tells this launch from others in the context.
    gridid: u64, "println!(\"launch {}\", gridid())";

    /// The multiprocessor's count of cycles.
    clock64: u64, "assert!(clock64() < clock64())";
    /// The low half of [`clock64`].
    clock: u32, "assert_ne!(clock(), clock())";
    /// The high half of [`clock64`].
    clock_hi: u32, "assert!(u64::from(clock_hi()) <= clock64() >> 32)";
    /// The device's time in nanoseconds. It advances in steps whose size depends on the GPU.
    globaltimer: u64, "assert!(globaltimer() <= globaltimer())";
    /// The low half of [`globaltimer`].
    globaltimer_lo: u32, "println!(\"{} ns\", globaltimer_lo())";
    /// The high half of [`globaltimer`].
    globaltimer_hi: u32, "assert!(u64::from(globaltimer_hi()) <= globaltimer() >> 32)";

    /// The bytes of dynamic shared memory that the launch gave each block.
    dynamic_smem_size: u32, "assert_eq!(dynamic_smem_size(), 0)";
    /// The bytes of static and dynamic shared memory, rounded up to the unit of allocation. The CPU model lacks it.
    total_smem_size: u32;
}
