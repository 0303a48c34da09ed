//! Where a GPU would hang, fault or give an undefined result, the launch panics with the thread and the cause.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use ptx_runtime::{cpu, dynamic_shared, ptx, shared};

use crate::{ctaid, per_thread, tid};

/// Declares tests whose kernels, in two blocks of 64 threads, must panic with a message that has the given parts.
macro_rules! faults {
    ($($name:ident: $kernel:block => $($part:literal),+;)*) => {$(
        #[test]
        #[allow(unused_unsafe)]
        fn $name() {
            let message = panic_of(|| cpu::launch(2, 64, || unsafe { $kernel }));
            $(assert!(message.contains($part), "{message}");)+
        }
    )*};
}

fn panic_of(launch: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(launch)).expect_err("the launch should panic").downcast().unwrap()
}

faults! {
    warps_wait_at_different_barriers: {
        ptx! { bar.sync (tid() / 32); }
    } => "never reach barrier 0: thread (32, 0, 0) waits in `bar.sync` for barrier 1 at", "faults.rs:";

    a_warp_splits_over_two_aligned_barriers: {
        if tid() < 1 { ptx! { bar.sync 0; } }
        if tid() >= 1 { ptx! { bar.sync 0; } }
    } => "never reach barrier 0: thread (1, 0, 0) waits in `bar.sync`";

    a_barrier_counts_more_threads_than_there_are: {
        ptx! { bar.sync 1, 96; }
    } => "it counts 96 threads, more than the block has";

    warps_disagree_on_a_count: {
        ptx! { bar.sync 1, (64 + tid() / 32 * 32); }
    } => "in thread (32, 0, 0)", "it counts 96 threads, but others came to this barrier for 64";

    a_count_is_not_whole_warps: {
        ptx! { bar.sync 1, (tid() + 48); }
    } => "48 threads, which is not a positive multiple of 32";

    a_barrier_does_not_exist: {
        ptx! { bar.sync (tid() + 16); }
    } => "there is no barrier 16";

    a_lane_is_not_in_its_own_mask: {
        ptx! { bar.warp.sync 0x7fffffff; }
    } => "in thread (31, 0, 0)", "its own lane, 31, is missing from the mask 0x7fffffff";

    lanes_disagree_on_the_mask: {
        ptx! { bar.warp.sync (if tid() == 2 { 6_u32 } else { !0 }); }
    } => "thread (2, 0, 0) waits in `bar.warp.sync` with the mask 0x00000006";

    a_shared_access_is_past_the_end: {
        let (first, _second) = (shared!([u32; 63]), shared!([u32; 63]));
        first.at(tid() as usize).write(0);
    } => "in thread (63, 0, 0)", "out of bounds: 4 bytes at offset 252 in a shared buffer of 252 bytes";

    a_shared_access_is_before_the_start: {
        ptx! { .reg .u32 d; atom.shared.add.u32 d, [shared!([u32; 4]) - 4], 1; }
    } => "out of bounds: 4 bytes at offset -4 in a shared buffer of 16 bytes";

    a_generic_access_to_shared_memory_is_checked_too: {
        ptx! { st.v2.u32 [shared!([u32; 3]).to_generic() + 8], {1, 2}; }
    } => "out of bounds: 8 bytes at offset 8 in a shared buffer of 12 bytes";

    the_launch_gave_no_dynamic_shared_memory: {
        dynamic_shared::<u8>().write(0);
    } => "in dynamic shared memory of 0 bytes";

    a_shared_access_is_misaligned: {
        ptx! { st.shared.v2.u32 [shared!([u32; 99]).at(tid() as usize)], {1, 2}; }
    } => "in thread (1, 0, 0)", "misaligned: 8 bytes at offset 4";

    a_global_access_is_misaligned: {
        let mut words = [0_u32; 2];
        ptx! { st.u32 [words.as_mut_ptr() + 2], 1; }
    } => "misaligned: 4 bytes at 0x";

    an_address_is_null: {
        ptx! { st.global.u32 [std::ptr::null_mut::<u32>()], 1; }
    } => "the address is null";

    a_global_access_has_a_shared_address: {
        ptx! { st.global.u32 [shared!(u32).to_generic()], 1; }
    } => "in shared memory, not in `.global`";

    every_thread_spins_on_what_no_one_changes: {
        static NEVER: u32 = 0;
        ptx! { .reg .u32 v; .reg .pred p; AGAIN: ld.volatile.u32 v, [&raw const NEVER]; setp.eq.u32 p, v, 0; @p bra AGAIN; }
    } => "`ld.volatile.u32` in thread", "spins for ever";

    a_thread_traps: {
        ptx! { @(tid() == 9) trap; }
    } => "`trap` in thread (9, 0, 0) of block (0, 0, 0)";

    an_instruction_has_no_model: {
        ptx! { cp.async.wait_all; }
    } => "`cp.async.wait_all` in thread (0, 0, 0)", "no model";

    a_special_register_has_no_model: {
        ptx! { .reg .u32 d; mov.u32 d, %pm0; }
    } => "`%pm0`", "no model";
}

#[test]
fn sizes_that_no_gpu_takes_are_refused() {
    assert!(panic_of(|| cpu::launch(0, 1, || {})).contains("grid of [0, 1, 1]"));
    assert!(panic_of(|| cpu::launch(1, (33, 32), || {})).contains("block of [33, 32, 1]"));
    assert!(panic_of(|| cpu::launch_with_shared(1, 1, 1 << 20, || {})).contains("1048576 bytes"));
}

#[test]
#[should_panic = "there is no launch"]
fn exit_needs_a_launch() {
    unsafe {
        ptx! { exit; }
    }
}

#[test]
fn a_panic_unwinds_the_other_threads_and_leaves_the_next_launch_whole() {
    let owners = Rc::new(Cell::new(0));
    let message = panic_of(|| {
        cpu::launch(1, 64, || unsafe {
            let _owner = Rc::clone(&owners);
            assert_ne!(tid(), 40, "the kernel's own");
            ptx! { bar.sync 0; }
        });
    });
    assert!(message.contains("the kernel's own"));
    assert_eq!((Rc::strong_count(&owners), tid()), (1, 0));
    assert_eq!(per_thread(2, |t| t), [0, 1]);
}
