//! Code that is right stays quiet in any schedule, and gives its result.

use crate::support::{Snippet, snippet};

#[track_caller]
fn assert_quiet(blocks: u32, threads: u32, body: &str, expected: &[u32]) {
    for seed in [None, Some(1), Some(2), Some(3)] {
        let words = Snippet { seed, checks: true, ..snippet(body).sized(blocks, threads) }.run();
        assert_eq!(&words[..expected.len()], expected, "with seed {seed:?}");
    }
}

#[test]
fn a_reduction_with_shuffles_that_loads_more_than_was_written() {
    let sum = |label: &str| {
        format!(
            "mov.u32 r1, 16; {label}: shfl.sync.down.b32 y, x, r1, 31, -1; add.u32 x, x, y;
            shr.u32 r1, r1, 1; setp.ne.u32 p, r1, 0; @p bra {label};"
        )
    };
    let body = format!(
        "mov.u32 x, t; {} mov.u32 r0, tile; shr.u32 r2, t, 3; add.u32 r2, r2, r0; and.b32 r3, t, 31; setp.eq.u32 q, r3, 0;
        @q st.shared.u32 [r2], x; bar.sync 0; setp.ge.u32 p, t, 32; @p ret;
        mad.lo.u32 r2, t, 4, r0; ld.shared.u32 x, [r2]; setp.lt.u32 p, t, 3; selp.b32 x, x, 0, p; {} @q red.add.u32 [out], x;",
        sum("FIRST"),
        sum("SECOND")
    );
    assert_quiet(3, 96, &body, &[3 * 95 * 96 / 2]);
}

#[test]
fn a_lock() {
    let body = "L: atom.acquire.gpu.cas.b32 x, [out+4], 0, 1; setp.ne.u32 p, x, 0; @p bra L;
        ld.u32 x, [out]; add.u32 x, x, 1; st.u32 [out], x; st.release.gpu.u32 [out+4], 0;";
    assert_quiet(3, 40, body, &[120, 0]);
}

#[test]
fn the_last_block_to_count_reads_what_all_have_written() {
    let body = "mad.lo.u32 x, block, 64, t; mad.wide.u32 a, x, 4, out; st.u32 [a+8], x; bar.sync 0; setp.ne.u32 p, t, 0; @p ret;
        membar.gl; atom.inc.u32 x, [out+4], 9; setp.ne.u32 p, x, 2; @p ret;
        membar.gl; ld.u32 x, [out+260]; ld.u32 y, [out+772]; add.u32 x, x, y; st.u32 [out], x;";
    assert_quiet(3, 64, body, &[63 + 191, 3]);
}

#[test]
fn decoupled_look_back() {
    // Each block has a state, its own sum and its prefix, and adds up those before it until one has a prefix.
    let body = "mad.wide.u32 a, block, 16, out; add.u32 r0, block, 1; st.u32 [a+20], r0; st.release.gpu.u32 [a+16], 1;
        mov.u64 b, a;
        BACK: setp.eq.u64 p, b, out; @p bra DONE;
        WAIT: ld.acquire.gpu.u32 x, [b]; setp.eq.u32 p, x, 0; @p bra WAIT;
        setp.eq.u32 p, x, 2; @p ld.u32 y, [b+8]; @!p ld.u32 y, [b+4]; add.u32 r0, r0, y; sub.u64 b, b, 16; @!p bra BACK;
        DONE: st.u32 [a+24], r0; st.release.gpu.u32 [a+16], 2; setp.eq.u32 p, block, 19; @p st.u32 [out], r0;";
    assert_quiet(20, 1, body, &[20 * 21 / 2]);
}

#[test]
fn a_ring_between_a_producer_and_two_consumers() {
    // Two stages, whose full and empty mbarriers follow their data. The producer skips no wait on its first lap.
    let body = "setp.eq.u32 p, t, 0; mov.u32 r0, tile; mov.u32 r1, 0; mov.u32 r5, 0;
        @p mbarrier.init.shared.b64 [r0+8], 1; @p mbarrier.init.shared.b64 [r0+16], 64;
        @p mbarrier.init.shared.b64 [r0+40], 1; @p mbarrier.init.shared.b64 [r0+48], 64; bar.sync 0;
        setp.lt.and.u32 q, t, 32, !p; @q ret;
        LAP: and.b32 r2, r1, 1; mad.lo.u32 r2, r2, 32, r0; bfe.u32 r3, r1, 1, 1; @!p bra FULL; xor.b32 r3, r3, 1;
        EMPTY: mbarrier.try_wait.parity.shared.b64 q, [r2+16], r3; @!q bra EMPTY;
        st.shared.u32 [r2], r1; mbarrier.arrive.shared.b64 _, [r2+8]; bra NEXT;
        FULL: mbarrier.try_wait.parity.shared.b64 q, [r2+8], r3; @!q bra FULL;
        ld.shared.u32 x, [r2]; add.u32 r5, r5, x; mbarrier.arrive.shared.b64 _, [r2+16];
        NEXT: add.u32 r1, r1, 1; setp.lt.u32 q, r1, 9; @q bra LAP; red.add.u32 [out], r5;";
    assert_quiet(2, 96, body, &[2 * 64 * 36]);
}

#[test]
fn threads_that_store_the_same_value() {
    assert_quiet(2, 64, "st.shared.u32 [tile], 5; ld.shared.u32 x, [tile]; st.u32 [out], x;", &[5]);
}

#[test]
fn lanes_that_end_before_a_barrier() {
    let body = "setp.lt.u32 p, t, 2; @!p st.u32 [own], 1; @!p ret; st.shared.u32 [tile], 7; bar.sync 0; ld.shared.u32 x, [tile]; st.u32 [own], x;";
    assert_quiet(1, 64, body, &[7, 7, 1]);
}

#[test]
fn a_pointer_that_is_one_of_two_or_is_moved_by_the_distance_between_two() {
    let body = "mov.u32 r0, tile; mov.u32 r1, bar; setp.eq.u32 p, t, 0; selp.b32 r2, r0, r1, p; st.shared.u32 [r2], t; bar.sync 0;
        sub.u32 r3, r1, r0; add.u32 r4, r0, r3; ld.shared.u32 x, [r4]; st.u32 [own], x;";
    assert_quiet(1, 2, body, &[1, 1]);
}

#[test]
fn work_on_other_registers_while_a_wgmma_is_in_flight() {
    let product = |sums: &str, a: &str| {
        format!(
            "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {{{sums}}}, {a}, a, 0; wgmma.commit_group.sync.aligned;"
        )
    };
    let body = format!(
        "shl.b32 x, t, 1; mov.u32 y, tile; add.u32 x, x, y; st.shared.u16 [x], 0x0101; fence.proxy.async; bar.sync 0;
        bfe.u32 y, y, 4, 14; cvt.u64.u32 a, y; mov.u32 y, 0x02020202; {} {}
        wgmma.wait_group.sync.aligned 1; add.u32 x, r0, y; mov.b32 block, r4; wgmma.wait_group.sync.aligned 0;
        add.u32 x, x, block; st.u32 [own], x;",
        product("r0, r1, r2, r3", "a"),
        product("r4, r5, r6, r7", "{y, y, y, y}"),
    );
    assert_quiet(1, 128, &body, &[32 + 0x0202_0202 + 64]);
}
