//! Positions, barriers and collectives.

use std::cell::{Cell, RefCell};

use ptx_runtime::{cpu, kernel, ptx, shared};

use crate::{ctaid, each, per_thread, tid};

#[test]
fn each_position_runs_once() {
    let seen = RefCell::new(Vec::new());
    cpu::launch((2, 3), (4, 1, 5), || {
        let (thread, block, size, grid): ([u32; 4], [u32; 4], [u32; 4], [u32; 4]);
        ptx! { mov.v4.u32 thread, %tid; mov.v4.u32 block, %ctaid; mov.v4.u32 size, %ntid; mov.v4.u32 grid, %nctaid; }
        assert_eq!((size, grid), ([4, 1, 5, 0], [2, 3, 1, 0]));
        seen.borrow_mut().push([block[1], block[0], thread[2], thread[0]]);
    });
    assert_eq!(seen.into_inner(), each(120, |n| [n / 40, n / 20 % 2, n / 4 % 5, n % 4]));
}

#[test]
fn code_outside_a_launch_is_a_lone_thread() {
    let (size, ballot, count): (u32, u32, u32);
    unsafe {
        ptx! { mov.u32 size, %ntid.x; vote.sync.ballot.b32 ballot, true, -1; bar.red.popc.u32 count, 0, true; }
    }
    assert_eq!((tid(), size, ballot, count), (0, 1, 1, 1));
}

#[kernel]
pub unsafe fn sum(input: *const u32, total: *mut u32) {
    unsafe fn warp_sum(mut value: u32) -> u32 {
        unsafe {
            ptx! { .reg .u32 other; for i in 0..5 { shfl.sync.bfly.b32 other, value, (1 << i), 31, -1; add.u32 value, value, other; } }
        }
        value
    }
    let (partial, t) = (shared!([u32; 8]), tid() as usize);
    unsafe {
        let value = warp_sum(*input.add(ctaid() as usize * 256 + t));
        if t % 32 == 0 {
            partial.at(t / 32).write(value);
        }
        ptx! { bar.sync 0; }
        if t < 32 {
            let value = warp_sum(if t < 8 { partial.at(t).read() } else { 0 });
            ptx! { @(t == 0) red.global.add.u32 [total], value; }
        }
    }
}

#[test]
fn a_reduction_over_64_blocks_of_256() {
    let (input, total) = (each(64 * 256, |n| n * 7 % 1000), Cell::new(0));
    cpu::launch(64, 256, || unsafe { sum(input.as_ptr(), total.as_ptr()) });
    assert_eq!(total.get(), input.iter().sum::<u32>());
}

#[test]
fn named_barriers_pass_values_from_a_producer_to_a_consumer() {
    let sums = per_thread(96, |t| unsafe {
        let (slot, mut sum) = (shared!([u32; 32]).at(t as usize % 32), 0);
        for round in 1..=3 {
            match t / 32 {
                0 => {
                    ptx! { bar.sync 1, 64; }
                    sum += slot.read();
                    ptx! { bar.arrive 2, 64; }
                }
                1 => {
                    slot.write(round * t);
                    ptx! { bar.arrive 1, 64; bar.sync 2, 64; }
                }
                _ => {}
            }
        }
        sum
    });
    assert_eq!(sums, each(96, |t| if t < 32 { 6 * (t + 32) } else { 0 }));
}

#[test]
fn a_short_last_warp_takes_part_with_the_lanes_that_it_has() {
    let results = per_thread(40, |t| unsafe {
        let (odd, all, ballot): (u32, bool, u32);
        ptx! { bar.red.popc.u32 odd, 0, 64, (t % 2 == 1); bar.red.and.pred all, 0, true; vote.sync.ballot.b32 ballot, true, -1; }
        (odd, all, ballot)
    });
    assert_eq!(results, each(40, |t| (20, true, if t < 32 { u32::MAX } else { 0xff })));
}

#[test]
fn no_one_waits_for_a_thread_that_ran_exit() {
    let results = per_thread(96, |t| unsafe {
        let (count, lanes): (u32, u32);
        ptx! { @(t % 32 >= 20 || t >= 64) exit; redux.sync.add.u32 lanes, 1, -1; bar.red.popc.u32 count, 0, true; }
        (lanes, count)
    });
    assert_eq!(results, each(96, |t| if t % 32 >= 20 || t >= 64 { (0, 0) } else { (20, 40) }));
}

#[test]
fn halves_of_a_warp_meet_apart_and_from_different_branches() {
    let results = per_thread(32, |t| unsafe {
        let (mask, got): (u32, u32);
        mask = 0xffff << (t & 16);
        let slots = shared!([u32; 32]);
        slots.at(t as usize).write(t);
        ptx! { bar.warp.sync mask; }
        let neighbour = slots.at(t as usize ^ 1).read();
        if t % 2 == 0 {
            ptx! { shfl.sync.bfly.b32 got, neighbour, 3, 31, mask; }
        } else {
            ptx! { shfl.sync.bfly.b32 got, (neighbour + 100), 3, 31, mask; }
        }
        got
    });
    assert_eq!(results, each(32, |t| (t ^ 2) + if t % 2 == 0 { 100 } else { 0 }));
}

#[test]
fn activemask_follows_branches_and_sees_them_join() {
    let results = per_thread(32, |t| {
        let (inside, after): (u32, u32);
        if t < 8 {
            ptx! { activemask.b32 inside; }
        } else {
            ptx! { activemask.b32 inside; }
        }
        if t % 2 == 0 {
            ptx! { nanosleep.u32 1; }
        }
        ptx! { activemask.b32 after; }
        (inside, after)
    });
    assert_eq!(results, each(32, |t| (if t < 8 { 0xff } else { !0xff }, u32::MAX)));
}

#[test]
fn the_clock_moves_on() {
    let (start, end): (u64, u64);
    ptx! { mov.u64 start, %clock64; mov.u64 end, %clock64; }
    assert!(start < end);
}

#[test]
fn barriers_and_collectives_go_on_without_threads_that_have_ended() {
    let ballots = per_thread(96, |t| unsafe {
        let mut ballot = 0_u32;
        if t == 40 || t >= 64 {
            return ballot;
        }
        ptx! { bar.sync 0; bar.sync 1, 96; vote.sync.ballot.b32 ballot, true, -1; }
        ballot
    });
    assert_eq!([ballots[0], ballots[32]], [u32::MAX, !(1 << 8)]);
}

#[test]
fn a_shuffle_from_a_lane_outside_the_mask_gives_garbage() {
    let got = per_thread(16, |t| unsafe {
        let next: u32;
        ptx! { shfl.sync.down.b32 next, t, 1, 31, 0xffff; }
        next
    });
    assert_eq!(got[14..], [15, 0xcdcd_cdcd]);
}

#[test]
fn a_warp_that_arrives_and_exits_counts_once() {
    let is_late_warp_there = std::cell::Cell::new(false);
    cpu::launch(1, 96, || unsafe {
        match tid() / 32 {
            0 => ptx! { bar.arrive 0, 96; exit; },
            1 => {
                ptx! { bar.sync 0; }
                assert!(is_late_warp_there.get());
            }
            _ => {
                ptx! { nanosleep.u32 1; nanosleep.u32 1; nanosleep.u32 1; }
                is_late_warp_there.set(true);
                ptx! { bar.sync 0; }
            }
        }
    });
}

#[test]
fn matrices_are_loaded_and_multiplied() {
    let (a, b) = (|row: u32, k: u32| (row * 3 + k) % 7, |k: u32, column: u32| (k + 5 * column) % 4);
    let sums = per_thread(32, |t| unsafe {
        #[derive(Clone, Copy)]
        #[repr(align(16))]
        struct Line(#[allow(dead_code)] [half::f16; 8]);
        let (lines, mut d) = (shared!([Line; 32]), [0.5_f32; 4]);
        let element = |k: usize| if t < 16 { a(t, k as u32) } else { b(k as u32, t % 8) };
        lines.at(t as usize).write(Line(std::array::from_fn(|k| half::f16::from_f32(element(k) as f32))));
        ptx! {
            .reg .b32 x<4>;
            ldmatrix.sync.aligned.m8n8.x4.shared.b16 {x0, x1, x2, x3}, [lines.at(t as usize)];
            mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 d, {x0, x1}, {x2}, d;
        }
        d
    });
    let element = |row, column| (0..8).map(|k| a(row, k) * b(k, column)).sum::<u32>() as f32 + 0.5;
    assert_eq!(sums, each(32, |t| [0, 1, 2, 3].map(|i| element(t / 4 + i / 2 * 8, t % 4 * 2 + i % 2))));
}

#[test]
fn the_error_of_a_fast_sine_grows_with_its_argument() {
    let error = |x: f32| (f64::from(ptx_runtime::float::fast_sin(x)) - f64::from(x).sin()).abs();
    assert!(error(1.0) < 1e-6 && (1e-3..1e-1).contains(&error(1e5)), "{} and {}", error(1.0), error(1e5));
}

#[test]
fn many_large_launches_run_at_once() {
    // Together they would need more memory mappings than a process may have.
    std::thread::scope(|scope| {
        for _ in 0..40 {
            scope.spawn(|| {
                cpu::launch(1, 1024, || unsafe {
                    ptx! { bar.sync 0; }
                    if tid() == 0 {
                        std::thread::sleep(std::time::Duration::from_millis(500));
                    }
                });
            });
        }
    });
}
