//! Each kind of race is reported at its two instructions, in any schedule, and is quiet once it is mended.

use ptx_sim::{FaultKind, Geometry};

use crate::support::{Snippet, assert_has, snippet};

/// `body` has `§` where it lacks order. `mend` and each of `wrong` go there, with `|` between the parts if there are several.
#[track_caller]
fn check(geometry: Geometry, body: &str, mend: &str, wrong: &[&str], parts: &[&str]) {
    let filled = |fill: &str| {
        let fills = fill.split('|').chain(std::iter::repeat(""));
        body.split('§').zip(fills).flat_map(|(text, fill)| [text, fill]).collect::<String>()
    };
    for seed in [None, Some(1), Some(2), Some(3)] {
        Snippet { geometry, seed, checks: true, ..snippet(&filled(mend)) }.run();
        for fill in wrong {
            let fault = Snippet { geometry, seed, checks: true, ..snippet(&filled(fill)) }.fault();
            assert_eq!(fault.kind, FaultKind::Race, "{fault}");
            assert_has(fault, parts);
            Snippet { geometry, seed, checks: false, ..snippet(&filled(fill)) }.run();
        }
    }
}

fn sizes(blocks: u32, threads: u32) -> Geometry {
    Geometry::new([blocks, 1, 1], [threads, 1, 1])
}

/// Leaves the shared address of the thread's own word in `r0`, and in `r1` that of the thread whose index differs by `mask`.
fn words(mask: u32) -> String {
    format!(
        "mov.u32 r1, tile; mad.lo.u32 r0, t, 4, r1; xor.b32 x, t, {mask}; mad.lo.u32 r1, x, 4, r1; setp.eq.u32 p, t, 0;"
    )
}

#[test]
fn between_warps_and_between_lanes() {
    let (write, read) = ("st.shared.u32 [r0], t;", "ld.shared.u32 x, [r1];");
    let parts = ["a data race in shared memory", write, read];
    check(
        sizes(2, 64),
        &format!("{} {write} § {read}", words(32)),
        "bar.sync 0;",
        &["", "bar.warp.sync -1;", "fence.sc.gpu;"],
        &parts,
    );
    check(sizes(2, 64), &format!("{} {read} § {write}", words(32)), "bar.sync 0;", &[""], &parts);
    check(
        sizes(1, 32),
        &format!("{} {write} § {read}", words(1)),
        "bar.warp.sync -1;",
        &[""],
        &["help: put `bar.warp.sync`"],
    );
}

#[test]
fn between_blocks_unless_the_bytes_or_the_values_are_apart() {
    let parts = ["a data race in global memory", "of block (0, 0, 0) writes", "of block (1, 0, 0) writes"];
    check(sizes(2, 1), "§", "st.u32 [out], 7; ld.u32 x, [out];", &["st.u32 [out], block; st.u32 [out], 9;"], &parts);
    check(
        sizes(2, 1),
        "mad.wide.u32 a, block, 1, out; add.u32 x, block, 1; §",
        "st.u8 [a], x;",
        &["st.u16 [out], x;"],
        &parts,
    );
    check(sizes(2, 1), "§", "red.gpu.add.u32 [out], 1;", &["red.cta.add.u32 [out], 1;"], &["a scope that has both"]);
}

#[test]
fn a_loop_may_guess_the_value_for_its_compare_and_swap() {
    let body = "ld.u32 x, [out]; L: add.u32 y, x, 1; atom.cas.b32 y, [out], x, y; setp.ne.u32 p, x, y; mov.u32 x, y; @p bra L;";
    assert_eq!(Snippet { checks: true, ..snippet(body) }.run()[0], 128);
}

#[test]
fn in_the_shared_memory_of_another_block() {
    let body = "xor.b32 x, block, 1; mov.u32 y, tile; mapa.shared::cluster.u32 y, y, x; st.shared::cluster.u32 [y], 1;
        barrier.cluster.arrive§; barrier.cluster.wait; ld.shared.u32 x, [tile]; barrier.cluster.arrive; barrier.cluster.wait;";
    check(
        Geometry { cluster: Some([2, 1, 1]), ..sizes(2, 1) },
        body,
        "",
        &[".relaxed"],
        &["help: put the cluster's barrier"],
    );
}

#[test]
fn with_a_copy_that_is_not_waited_for() {
    let body = format!(
        "{} cp.async.ca.shared.global [r0], [own], 4; cp.async.commit_group; § ld.shared.u32 x, [r1];",
        words(32)
    );
    let wrong = ["cp.async.wait_group 1; bar.sync 0;", "bar.sync 0; cp.async.wait_all;"];
    check(
        sizes(1, 64),
        &body,
        "cp.async.wait_all; bar.sync 0;",
        &wrong,
        &["cp.async.ca", "starts a copy that writes it"],
    );

    let body = "setp.eq.u32 p, t, 0; @p mbarrier.init.shared.b64 [bar], 1; bar.sync 0; @p mbarrier.arrive.expect_tx.shared.b64 _, [bar], 16;
        @p cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [out], 16, [bar]; bar.sync 0;
        W: mbarrier.try_wait.parity.shared.b64 q, [bar], §; @!q bra W; ld.shared.u32 x, [tile];";
    check(sizes(1, 64), body, "0", &["1"], &["help: wait for the phase of the mbarrier"]);

    let body = "st.shared.v2.u64 [tile], {1, 2}; fence.proxy.async;
        cp.async.bulk.global.shared::cta.bulk_group [out], [tile], 16; cp.async.bulk.commit_group; § st.shared.u32 [tile], 1; § ld.u32 x, [out];";
    check(
        sizes(1, 1),
        body,
        "cp.async.bulk.wait_group.read 0;|cp.async.bulk.wait_group 0;",
        &["|cp.async.bulk.wait_group 0;", "cp.async.bulk.wait_group.read 0;"],
        &["cp.async.bulk.wait_group"],
    );
}

#[test]
fn with_a_proxy_fence_that_is_missing_or_too_early() {
    let body = format!(
        "{} § st.shared.u32 [r0], t; § bar.sync 0; § @p cp.async.bulk.global.shared::cta.bulk_group [out], [tile], 256;
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
        words(0)
    );
    for mend in ["|fence.proxy.async;", "||@p fence.proxy.async;"] {
        check(
            sizes(1, 64),
            &body,
            mend,
            &["", "fence.proxy.async;", "|@p fence.proxy.async;"],
            &["a proxy fence is missing"],
        );
    }
}

#[test]
fn with_a_wgmma_that_still_reads() {
    let body = "shl.b32 x, t, 1; mov.u32 y, tile; add.u32 x, x, y; st.shared.u16 [x], 1; fence.proxy.async; bar.sync 0;
        bfe.u32 y, y, 4, 14; cvt.u64.u32 a, y; wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {r0, r1, r2, r3}, a, a, 0; wgmma.commit_group.sync.aligned;
        § bar.sync 0; st.shared.u16 [x], 2; wgmma.wait_group.sync.aligned 0;";
    check(
        sizes(1, 128),
        body,
        "wgmma.wait_group.sync.aligned 0;",
        &[""],
        &["starts a `wgmma` that reads it", "st.shared.u16 [x], 2;"],
    );
}

#[test]
fn with_a_tensor_map_that_the_kernel_has_written() {
    let fields =
        ["global_address.b1024.b64 [a], out", "global_dim.b1024.b32 [a], 0, 16", "box_dim.b1024.b32 [a], 0, 16"];
    let fields = fields.into_iter().chain(["element_stride.b1024.b32 [a], 0, 1"]);
    let writes: String = fields.map(|field| format!("tensormap.replace.tile.{field};")).collect();
    let body = format!(
        "add.u64 a, out, 128; {writes} fence.proxy.tensormap::generic.release.gpu; § st.shared.v2.u64 [tile], {{1, 2}};
        fence.proxy.async; cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [a, {{t}}], [tile];
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
    );
    let parts = ["may not see a tensor map", "tensormap.replace", "cp.async.bulk.tensor"];
    check(sizes(1, 1), &body, "fence.proxy.tensormap::generic.acquire.gpu [a], 128;", &[""], &parts);
}

#[test]
fn with_a_free_in_another_thread() {
    let items = ".extern .func (.param .b64 r) malloc(.param .b64 n); .extern .func free(.param .b64 p);";
    let body = "setp.eq.u32 p, t, 0; @p call (a), malloc, (8); @p st.u64 [out], a; bar.sync 0; ld.u64 a, [out]; ld.u32 x, [a];";
    let freeing = |barrier: &str| format!("{body} {barrier} setp.eq.u32 p, t, 63; @p call free, (a);");
    Snippet { items, checks: true, ..snippet(&freeing("bar.sync 0;")).sized(1, 64) }.run();
    let fault = Snippet { items, checks: true, ..snippet(&freeing("")).sized(1, 64) }.fault();
    assert_has(fault, &["a data race in global memory", "call free"]);
}
