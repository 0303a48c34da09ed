//! State spaces, and threads that wait on memory.

use std::cell::Cell;
use std::sync::atomic::AtomicU32;

use ptx_runtime::{SharedPtr, cpu, dynamic_shared, ptx, shared};

use crate::{ctaid, per_thread, tid};

#[test]
fn each_block_and_each_site_has_its_own_buffer_that_starts_as_garbage() {
    cpu::launch_with_shared(3, 1, 4, || unsafe {
        let buffers = [shared!(u32), shared!(u32), dynamic_shared::<u32>()];
        for (value, buffer) in (0..).zip(buffers) {
            assert_eq!(buffer.read(), 0xcdcd_cdcd);
            buffer.write(value);
        }
        assert_eq!(buffers.map(|buffer| buffer.read()), [0, 1, 2]);
    });
}

#[test]
fn generic_addresses_tell_their_space_and_reach_shared_memory() {
    let global = Box::new(0_u32);
    let spaces = |pointer: *const u32| {
        let (global, shared, local);
        ptx! { isspacep.global global, pointer; isspacep.shared shared, pointer; isspacep.local local, pointer; }
        [global, shared, local]
    };
    cpu::launch(1, 1, || unsafe {
        let (slot, local) = (shared!(u32), 0);
        assert_eq!(spaces(&*global), [true, false, false]);
        assert_eq!(spaces(slot.to_generic()), [false, true, false]);
        assert_eq!(spaces(&local), [false, false, true]);
        *slot.to_generic() = 5;
        assert_eq!(SharedPtr::from_generic(slot.to_generic()).read(), 5);
    });
}

#[test]
fn a_spin_lock_excludes() {
    let (lock, count) = (Cell::new(0_u32), Cell::new(0));
    cpu::launch(2, 64, || unsafe {
        let lock = lock.as_ptr();
        ptx! { .reg .u32 old; .reg .pred held; AGAIN: atom.cas.b32 old, [lock], 0, 1; setp.ne.u32 held, old, 0; @held bra AGAIN; }
        let before = count.get();
        ptx! { fence.sc.gpu; }
        count.set(before + 1);
        ptx! { st.release.gpu.u32 [lock], 0; }
    });
    assert_eq!(count.get(), 128);
}

fn wait_for(counter: *const u32, value: u32) {
    let mut seen = !value;
    while seen != value {
        unsafe {
            ptx! { ld.acquire.gpu.u32 seen, [counter]; }
        }
    }
}

#[test]
fn a_thread_can_wait_for_a_later_one() {
    let turn = Cell::new(63);
    let order = per_thread(64, |t| {
        wait_for(turn.as_ptr(), t);
        turn.replace(t.wrapping_sub(1))
    });
    assert!(order.into_iter().eq(0..64));
}

#[test]
fn blocks_can_wait_for_each_other_and_keep_their_shared_memory() {
    let (arrived, passed) = (Cell::new(0_u32), Cell::new(0));
    cpu::launch(8, 64, || unsafe {
        let own = shared!(u32);
        if tid() == 0 {
            own.write(ctaid());
            ptx! { red.add.u32 [arrived.as_ptr()], 1; }
            wait_for(arrived.as_ptr(), 8);
        }
        ptx! { bar.sync 0; }
        assert_eq!((arrived.get(), own.read()), (8, ctaid()));
        passed.set(passed.get() + 1);
    });
    assert_eq!(passed.get(), 8 * 64);
}

#[test]
fn atomics_are_atomic_among_host_threads() {
    let count = AtomicU32::new(0);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                cpu::launch(40, 256, || unsafe {
                    ptx! { red.add.u32 [count.as_ptr()], 1; }
                })
            });
        }
    });
    assert_eq!(count.into_inner(), 4 * 40 * 256);
}

#[test]
fn a_long_loop_of_loads_that_find_nothing_new_is_no_spin() {
    let word = 1_u32;
    let total = per_thread(1, |_| unsafe {
        let mut total = 0_u32;
        for _ in 0..(1 << 20) + 1000 {
            let seen: u32;
            ptx! { ld.volatile.u32 seen, [&raw const word]; }
            total += seen;
        }
        total
    });
    assert_eq!(total, [(1 << 20) + 1000]);
}

#[test]
fn a_thread_may_wait_with_plain_loads() {
    let flag = Cell::new(0_u32);
    cpu::launch(2, 2, || unsafe {
        if (ctaid(), tid()) == (1, 1) {
            flag.set(1);
        }
        ptx! { .reg .u32 v; .reg .pred p; AGAIN: ld.u32 v, [flag.as_ptr()]; setp.eq.u32 p, v, 0; @p bra AGAIN; }
    });
}
