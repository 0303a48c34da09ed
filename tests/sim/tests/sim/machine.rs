//! How threads are scheduled, and when asynchronous work takes effect.

use std::collections::BTreeSet;

use ptx_sim::{Device, Geometry, Launch};

use crate::support::{Snippet, snippet};

#[test]
fn lanes_come_together_after_a_loop_and_after_a_path_that_is_laid_out_last() {
    let body = "mov.u32 x, 0;
        LOOP: add.u32 x, x, 1; mul.lo.u32 y, t, 100; setp.lt.u32 p, x, y; @p bra LOOP;
        setp.lt.u32 p, t, 3; @p bra RARE;
        JOIN: activemask.b32 x; st.u32 [own], x; ret;
        RARE: activemask.b32 x; st.u32 [own+128], x; bra JOIN;";
    let words = snippet(body).sized(1, 32).run();
    assert_eq!((&words[..32], &words[32..36]), (&[u32::MAX; 32][..], &[7, 7, 7, 0][..]));
}

#[test]
fn a_lane_may_wait_for_another_of_its_warp_with_plain_loads() {
    // Each lane waits for the one above it, in a loop of its own kind.
    let body = "setp.eq.u32 p, t, 2; @p bra SET; setp.eq.u32 p, t, 1; @p bra SECOND;
        FIRST: ld.u32 x, [own+4]; setp.eq.u32 p, x, 0; @p bra FIRST; bra SET;
        SECOND: ld.u32 x, [own+4]; add.u32 y, y, 1; setp.eq.u32 p, x, 0; @p bra SECOND;
        SET: st.u32 [own], 9;";
    assert_eq!(snippet(body).sized(1, 3).run()[..4], [9, 9, 9, 0]);
}

#[test]
fn shuffles_in_different_branches_meet() {
    let body = "and.b32 x, t, 1; setp.eq.u32 p, x, 0; @p bra EVEN;
        add.u32 r0, t, 100; shfl.sync.bfly.b32 r1, r0, 1, 31, -1; st.u32 [own], r1; ret;
        EVEN: shfl.sync.bfly.b32 r2, t, 1, 31, -1; st.u32 [own], r2;";
    assert_eq!(snippet(body).sized(1, 32).run()[..4], [101, 0, 103, 2]);
}

#[test]
fn each_block_starts_with_its_own_values_whatever_the_one_before_has_left() {
    // `r0` and `r3` are the same in every block, but `r3` is in a loop. `r1` and `r2` only start out the same.
    let body = "mov.u32 r0, 100; mov.u32 r1, 1; add.u32 r2, r1, r0; add.u32 r1, r1, block;
        mad.lo.u32 r5, block, r0, r1; mad.wide.u32 a, block, 4, out; mov.u32 y, 0;
        AGAIN: add.u32 y, y, 1; add.u32 r3, r0, 2; setp.lt.u32 p, y, 3; @p bra AGAIN;
        add.u32 x, r2, r3; add.u32 x, x, r5; add.u32 x, x, y; st.u32 [a+4], x; mov.u32 r2, 0;";
    let expected = Vec::from_iter((0..40).map(|block| 101 + 102 + (block * 100 + 1 + block) + 3));
    assert_eq!(snippet(body).sized(40, 1).run()[1..41], expected);
}

#[test]
fn a_block_loads_memory_anew() {
    let body = "ld.u32 x, [out]; add.u32 y, x, 1; st.u32 [out], y;";
    let (device, mut count) = (Device::new(), [0; 4]);
    let (kernel, out) = (device.load(&snippet(body).text()).unwrap().kernel("k").unwrap(), device.allocate(4).unwrap());
    let (geometry, parameters) = (Geometry::new([5, 1, 1], [1, 1, 1]), out.to_le_bytes());
    kernel
        .launch(&Launch { checks: false, host_threads: 1.try_into().ok(), ..Launch::new(geometry, &parameters) })
        .unwrap();
    device.read(out, &mut count).unwrap();
    assert_eq!(u32::from_le_bytes(count), 5);
}

#[test]
fn the_votes_of_lanes_in_different_branches_all_count() {
    let body = "setp.lt.u32 q, t, 41; and.b32 x, t, 1; setp.eq.u32 p, x, 0; @p bra EVEN;
        barrier.red.popc.u32 x, 1, q; st.u32 [own], x; ret;
        EVEN: barrier.red.popc.u32 y, 1, !q; st.u32 [own], y;";
    // Twenty odd threads are below 41, and eleven even ones are not.
    assert_eq!(snippet(body).sized(1, 64).run()[..64], [31; 64]);
}

#[test]
fn a_long_loop_that_changes_no_memory_is_no_deadlock() {
    let body = "mov.u32 y, 0; L: ld.volatile.u32 x, [out+4]; add.u32 y, y, 1; setp.lt.u32 p, y, 100000; @p bra L; st.u32 [out], y;";
    assert_eq!(snippet(body).sized(1, 1).run()[0], 100_000);
}

#[test]
fn the_first_block_may_wait_for_the_last_as_it_counts() {
    let body = "setp.eq.u32 p, block, 19; @p st.volatile.u32 [out], 1;
        W: add.u32 y, y, 1; red.add.u32 [out+4], 1; ld.volatile.u32 x, [out]; setp.eq.u32 p, x, 0; @p bra W;";
    assert_eq!(snippet(body).sized(20, 1).run()[0], 1);
}

#[test]
fn a_seed_gives_an_order_of_its_own_every_time() {
    let tickets = |seed| {
        let body =
            "atom.add.u32 x, [out+1020], 1; mad.lo.u32 y, block, 64, t; mad.wide.u32 a, y, 4, out; st.u32 [a], x;";
        Snippet { seed: Some(seed), ..snippet(body).sized(3, 64) }.run()
    };
    assert!((0..8).all(|seed| tickets(seed) == tickets(seed)));
    assert!((0..8).map(tickets).collect::<BTreeSet<_>>().len() > 4);
}

#[test]
fn a_copy_takes_effect_when_it_is_waited_for() {
    let body = "st.u32 [out+64], 5; st.shared.v2.u32 [tile], {1, 1};
        cp.async.ca.shared.global [tile], [out+64], 4; cp.async.commit_group;
        cp.async.ca.shared.global [tile+4], [out+64], 4; cp.async.commit_group;
        ld.shared.v2.u32 {x, y}, [tile]; st.v2.u32 [out], {x, y};
        cp.async.wait_group 1; ld.shared.v2.u32 {x, y}, [tile]; st.v2.u32 [out+8], {x, y};
        cp.async.bulk.global.shared::cta.bulk_group [out+128], [tile], 16; cp.async.bulk.commit_group;
        st.shared.u32 [tile], 6; cp.async.bulk.wait_group.read 0; st.shared.u32 [tile], 7;
        ld.u32 x, [out+128]; cp.async.bulk.wait_group 0; ld.u32 y, [out+128]; st.v2.u32 [out+16], {x, y};";
    assert_eq!(snippet(body).sized(1, 1).run()[..6], [1, 1, 5, 1, 0, 6]);
}

#[test]
fn a_wgmma_reads_and_writes_when_it_is_waited_for() {
    // Every element of A and B is read from one row of bytes, which become 2 after the product is issued.
    let body = "shl.b32 x, t, 1; mov.u32 y, tile; add.u32 x, x, y; st.shared.u16 [x], 0x0101; bar.sync 0;
        bfe.u32 y, y, 4, 14; cvt.u64.u32 a, y; mov.u32 r0, 3; mov.u32 r1, 0; mov.u32 r2, 0; mov.u32 r3, 0;
        wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {r0, r1, r2, r3}, a, a, 1;
        mov.b32 r4, r0; wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {r4, r1, r2, r3}, a, a, 1;
        wgmma.commit_group.sync.aligned; mov.b32 r5, r4; st.u32 [out], r5;
        st.shared.u16 [x], 0x0202; bar.sync 0; wgmma.wait_group.sync.aligned 0; st.u32 [out+4], r5;";
    assert_eq!(snippet(body).sized(1, 128).run()[..2], [3, 3 + 2 * 32 * 4]);
}

#[test]
fn the_stack_grows_and_shrinks() {
    let items = ".func (.reg .b32 sum) below(.reg .b32 n) { .reg .b64 top, cell; .reg .b32 m; .reg .pred p;
        stacksave.u64 top; mul.wide.u32 cell, n, 4; add.u64 cell, cell, 4; alloca.u64 cell, cell, 16; st.local.u32 [cell], n;
        mov.u32 sum, 0; setp.ne.u32 p, n, 0; sub.u32 m, n, 1; @p call (sum), below, (m);
        ld.local.u32 m, [cell]; add.u32 sum, sum, m; stackrestore.u64 top; }";
    let words = Snippet { items, ..snippet("call (x), below, (t); st.u32 [own], x;") }.run();
    assert!((0..64).all(|t| words[t] as usize == t * (t + 1) / 2));
}

#[test]
fn a_kernel_prints_as_c_does() {
    let bytes = |text: &str| text.bytes().chain([0]).map(|byte| byte.to_string()).collect::<Vec<_>>().join(", ");
    let items = format!(
        ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a); .global .b8 format[] = {{{}}}, word[] = {{{}}};",
        bytes("%+04d|%8.2f|%-4.2s|%llx|%*c|100%%\n"),
        bytes("abc")
    );
    let body =
        ".local .align 8 .b8 list[40]; mov.u64 a, word; st.local.u32 [list], block; st.local.f64 [list+8], 2.125;
        st.local.u64 [list+16], a; st.local.u64 [list+24], -2; st.local.v2.u32 [list+32], {2, 90};
        mov.u64 a, format; cvta.local.u64 b, list; call (x), vprintf, (a, b);";
    let line = |block| format!("+00{block}|    2.12|ab  |fffffffffffffffe| Z|100%\n");
    assert_eq!(
        Snippet { items: &items, ..snippet(body).sized(3, 1) }.try_run().unwrap().1,
        [0, 1, 2].map(line).concat()
    );
}

#[test]
fn host_threads_launch_at_once_on_memory_that_outlives_each_launch() {
    let device = Device::new();
    let module =
        Snippet { items: ".global .b32 launches = 10;", ..snippet("red.add.u32 [out], 1; red.add.u32 [launches], 1;") }
            .text();
    let (module, mut own) = (device.load(&module).unwrap(), Box::new(0_u32));
    let (pointer, mut bytes) = ((&raw mut *own).cast::<u8>(), [0; 4]);
    // SAFETY: the box outlives the launches.
    unsafe { device.register(pointer, 4).unwrap() };
    let parameters = (pointer.addr() as u64).to_le_bytes();
    let launch = || module.kernel("k").unwrap().launch(&Launch::new(Geometry::new([5, 1, 1], [33, 1, 1]), &parameters));
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| launch().unwrap())));
    device.free(pointer.addr() as u64).unwrap();
    assert!(launch().is_err());
    device.read(module.global("launches").unwrap().start, &mut bytes).unwrap();
    assert_eq!((*own, u32::from_le_bytes(bytes)), (660, 670));
    drop(module);
    assert_eq!(device.allocated(), 0);
}
