//! Bits that were never written may be moved about, and are reported only where they are used.

use ptx_sim::FaultKind;

use crate::support::{Snippet, assert_has, snippet};

const ITEMS: &str = ".func (.param .b32 r) low(.param .align 4 .b8 pair[8]) { .reg .b32 x; ld.param.b32 x, [pair]; st.param.b32 [r], x; }
    .func (.reg .b32 r) swap(.reg .b32 new) { .local .b32 cell; ld.local.b32 r, [cell]; st.local.b32 [cell], new; }";

/// The first byte of `tile` is written, `x` has its first word, and `y` its second.
const START: &str = "setp.eq.u32 p, t, 0; @p st.shared.u8 [tile], 7; bar.sync 0; ld.shared.v2.u32 {x, y}, [tile];";

/// `body` is quiet with `quiet` in place of its `§`, and is reported with `wrong` there.
#[track_caller]
fn check(threads: u32, body: &str, quiet: &str, wrong: &str, usage: &str) {
    let [quiet, wrong] = [quiet, wrong].map(|fill| format!("{START} {}", body.replace('§', fill)));
    Snippet { items: ITEMS, checks: true, ..snippet(&quiet).sized(1, threads) }.run();
    let fault = Snippet { items: ITEMS, checks: true, ..snippet(&wrong).sized(1, threads) }.fault();
    assert_eq!(fault.kind, FaultKind::Undefined, "{fault}");
    assert_has(fault, &[usage]);
}

const STORES: &str = "stores it in global memory";

#[test]
fn padding_may_be_stored_beside_data_but_not_alone_or_after_arithmetic() {
    check(1, "st.u32 [out], §;", "x", "y", STORES);
    check(1, "§ st.v2.u32 [out], {t, y};", "", "mul.f32 y, y, 2.0;", STORES);
    let copy =
        "fence.proxy.async; cp.async.bulk.global.shared::cta.bulk_group [out], [tile], §; cp.async.bulk.commit_group;
        cp.async.bulk.wait_group 0;";
    check(1, copy, "16", "32", STORES);
}

#[test]
fn each_bit_is_followed() {
    check(1, "and.b32 r0, x, §; setp.eq.u32 p, r0, 5; @p ret;", "0xff", "0x1ff", "branches on it");
    check(
        1,
        "add.u32 r0, x, 1; shl.b32 r0, r0, §; cvt.u64.u32 a, r0; shr.u64 a, a, 22; add.u64 a, a, out; ld.u8 r1, [a];",
        "24",
        "23",
        "takes an address",
    );
    check(1, "setp.eq.u32 q, y, 3; setp.§.u32 p, t, 0; and.pred p, p, q; @p ret;", "ne", "eq", "branches on it");
}

#[test]
fn through_memory_calls_and_atomics() {
    check(
        1,
        ".local .b32 cell; st.local.u32 [cell], §; ld.local.u32 r0, [cell]; red.add.u32 [out], r0;",
        "t",
        "y",
        "as an operand",
    );
    let call = "{ .param .align 4 .b8 pair[8]; .param .b32 r; st.param.b32 [pair+§], t; call (r), low, (pair); ld.param.b32 r0, [r]; }
        st.u32 [out], r0;";
    check(1, call, "0", "4", STORES);
    check(1, "call (r0), swap, (t); call (r0), swap, (t); st.u32 [out], §;", "t", "r0", "local memory");
    check(
        1,
        "atom.shared.§ r0, [tile+4], 1; ld.shared.u32 r0, [tile+4]; st.v2.u32 [out], {t, r0};",
        "exch.b32",
        "add.u32",
        STORES,
    );
}

#[test]
fn through_the_lanes_of_a_warp() {
    check(32, "selp.b32 r0, t, y, p; shfl.sync.idx.b32 r0, r0, §, 31, -1; st.u32 [own], r0;", "0", "1", STORES);
    check(
        32,
        "setp.lt.u32 q, t, §; selp.b32 r0, t, y, q; redux.sync.add.u32 r0, r0, -1; st.u32 [own], r0;",
        "32",
        "31",
        STORES,
    );
    // Rows 8 to 15 of A are never written, and neither are those of the product.
    let product = "mov.u32 r0, tile; mad.lo.u32 r1, t, 4, r0; bar.sync 0; st.shared.u32 [r1], t; bar.sync 0; mad.lo.u32 r1, t, 16, r0;
        ldmatrix.sync.aligned.m8n8.x2.shared.b16 {r2, r3}, [r1];
        mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {r4, r5, r6, r7}, {r2, r3}, {r2}, {t, t, t, t}; st.u32 [own], §;";
    check(32, product, "r5", "r6", STORES);
}

#[test]
fn a_wgmma_may_have_unwritten_rows_but_not_a_gap_in_each() {
    // Each row is the same 16 bytes of `tile` twice, or those and the 16 bytes that lie 128 further.
    let body = "bar.sync 0; @p st.shared.v2.u64 [tile], {1, 2}; fence.proxy.async; bar.sync 0; mov.u32 r0, tile; bfe.u32 r0, r0, 4, 14;
        cvt.u64.u32 a, r0; or.b64 b, a, §; wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {r0, r1, r2, r3}, a, b, 0; wgmma.commit_group.sync.aligned;
        wgmma.wait_group.sync.aligned 0;";
    check(128, body, "0", "0x80000", "a `wgmma` that multiplies it");
}
