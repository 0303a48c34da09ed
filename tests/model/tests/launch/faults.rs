//! Where a GPU would hang, fault or give an undefined result, the launch panics with the thread and the cause.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use ptx_runtime::{cluster, cpu, dynamic_shared, kernel, ptx, shared};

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

    a_warp_splits_over_two_aligned_barriers_of_one_block: {
        ptx! { @(tid() < 1) bra OTHER; bar.sync 0; bra END; OTHER: bar.sync 0; END: }
    } => "never reach barrier 0: thread (1, 0, 0) waits in `bar.sync`";

    a_plain_barrier_meets_one_that_reduces: {
        if tid() < 32 { ptx! { bar.sync 0; } } else { ptx! { .reg .u32 n; bar.red.popc.u32 n, 0, true; } }
    } => "in thread (32, 0, 0)", "with `.red`, and others without";

    a_warp_arrives_twice: {
        if tid() < 32 { ptx! { bar.arrive 1, 64; bar.arrive 1, 64; } } else { ptx! { bar.sync 2, 64; } }
    } => "its warp has already arrived";

    an_atomic_is_on_the_stack: {
        let mut word = 0_u32;
        ptx! { red.add.u32 [&raw mut word], 1; }
    } => "local memory, which has no atomics";

    a_load_is_from_the_stack_of_another_thread: {
        let (word, first) = (0_u32, shared!(u64));
        if tid() == 0 { first.write((&raw const word).expose_provenance() as u64) }
        ptx! { .reg .u64 p; .reg .u32 v; bar.sync 0; ld.shared.u64 p, [first]; ld.u32 v, [p]; bar.sync 0; }
    } => "in thread (1, 0, 0)", "another thread's local memory";

    a_plain_static_is_read_as_a_constant: {
        static PLAIN: u32 = 0;
        ptx! { .reg .u64 p; .reg .u32 v; cvta.to.const.u64 p, &raw const PLAIN; ld.const.u32 v, [p]; }
    } => "`ld.const.u32`", "A plain static is in global memory";

    a_vector_reduction_is_on_shared_memory: {
        ptx! { red.add.v2.f32 [shared!(u64).to_generic()], {1.0, 2.0}; }
    } => "no vector atomics";

    a_buffer_has_only_the_alignment_of_its_type: {
        ptx! { st.shared.v4.u32 [shared!([u8; 64])], {0, 0, 0, 0}; }
    } => "misaligned: 16 bytes at offset 0";

    the_buffers_are_larger_than_any_gpus: {
        _ = (shared!([u8; 200 << 10]), shared!([u8; 28 << 10]));
    } => "no GPU gives a block 233472 bytes";

    every_thread_spins_with_a_plain_load: {
        static NEVER: u32 = 0;
        if tid() + ctaid() == 0 {
            ptx! { .reg .u32 v; .reg .pred p; AGAIN: ld.u32 v, [&raw const NEVER]; setp.eq.u32 p, v, 0; @p bra AGAIN; }
        }
    } => "`ld.u32` in thread", "spins for ever";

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
        ptx! { st.shared.v2.u32 [shared!([u64; 99]).byte_add(4 * tid() as usize)], {1, 2}; }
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
    } => "`cp.async.wait_all` in thread (0, 0, 0)", "no model", "the simulator";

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

#[kernel(max_threads = 32, cluster = (2, 1, 1))]
fn paired(reaches_out: bool) {
    assert_eq!((cluster::rank(), cluster::index()), (ctaid() % 2, [ctaid() / 2, 0, 0]));
    _ = cluster::map(shared!(u32), cluster::rank() ^ u32::from(reaches_out));
}

#[test]
fn a_launch_is_held_to_the_options_of_its_kernel() {
    cpu::launch(4, 32, || paired(false));
    assert!(
        panic_of(|| cpu::launch(2, 64, || paired(false)))
            .contains("64 threads in a block, but the kernel has `max_threads = 32`")
    );
    assert!(panic_of(|| cpu::launch(3, 32, || paired(false))).contains("no multiple of the cluster"));
    assert!(panic_of(|| cpu::launch(2, 32, || paired(true))).contains("the simulator can"));
}

/// What a process prints that runs the test `name`, and in it `launch`, which must stop it.
fn last_words_of(name: &str, launch: impl FnOnce()) -> String {
    if std::env::var_os("PTX_TURN_SECONDS").is_some() {
        launch();
        std::process::exit(0);
    }
    let output =
        Command::new(std::env::current_exe().unwrap()).arg(name).env("PTX_TURN_SECONDS", "2").output().unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_wait_with_rusts_own_atomics_stops_the_process_with_a_message() {
    let flag = AtomicBool::new(false);
    let wait = || {
        flag.fetch_or(tid() == 1, SeqCst);
        while !flag.load(SeqCst) {
            std::thread::sleep(Duration::from_millis(1));
        }
    };
    let message = last_words_of("a_wait_with_rusts_own_atomics", || cpu::launch(1, 2, wait));
    assert!(message.contains("without giving the others a turn") && message.contains("cargo ptx sim"), "{message}");
}

#[test]
#[cfg(unix)]
fn a_stack_overflow_names_its_thread() {
    fn descend(depth: u32) -> u32 {
        if depth == 0 { 0 } else { std::hint::black_box(descend(depth - 1)) + 1 }
    }
    let message =
        last_words_of("a_stack_overflow", || cpu::launch(1, 4, || _ = descend(if tid() == 3 { u32::MAX } else { 9 })));
    assert!(message.contains("thread (3, 0, 0) of block (0, 0, 0) has overflowed its stack"), "{message}");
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
