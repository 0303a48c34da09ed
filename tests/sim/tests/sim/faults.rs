//! Where a GPU would fault or hang, the launch ends with the thread, the instruction and the cause.

use ptx_sim::{FaultKind, Geometry, LaunchError, Refusal};

use crate::support::{Snippet, assert_has, snippet};

const RUNTIME: &str = ".const .b32 table[2];
    .extern .func (.param .b64 r) malloc(.param .b64 n); .extern .func free(.param .b64 p);
    .extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e);
    .global .b8 text[2] = {120, 0};
    .func deeper() { .local .b8 frame[64]; call deeper; } .func endless() { call endless; }";

macro_rules! faults {
    ($($name:ident: $body:literal => $kind:ident $(, $part:literal)+;)*) => {$(
        #[test]
        fn $name() {
            let fault = Snippet { items: RUNTIME, ..snippet($body).sized(1, 64) }.fault();
            assert_eq!(fault.kind, FaultKind::$kind, "{fault}");
            assert_has(fault, &[$($part),+]);
        }
    )*};
}

faults! {
    past_a_buffer: "st.global.u32 [own+772], 1;"
        => Address, "4 bytes at offset 1024 in a buffer of 1024 bytes", "thread (63, 0, 0) of block (0, 0, 0)", "`st.global.u32 [own+772], 1;`";
    before_a_buffer: "ld.u32 x, [own-4];" => Address, "offset -4 in a buffer";
    null: "mov.u64 a, 0; red.add.u32 [a], 1;" => Address, "which is null";
    misaligned: "ld.v2.u32 {x, y}, [own];" => Misaligned, "8 bytes at offset 4", "thread (1, 0, 0)";
    past_a_shared_variable: "st.shared.u32 [tile+256], 1;" => Address, "offset 256 in the shared variable `tile` of 256 bytes";
    shared_as_global: "cvta.shared.u64 a, tile; ld.global.u32 x, [a];" => Address, "a generic address of shared memory";
    outside_the_cluster: "mapa.shared::cluster.u32 x, bar, 1; st.shared::cluster.u32 [x], 1;" => Address, "in no block of the cluster";
    past_the_stack: ".local .b32 cell; st.local.u32 [cell+4], 1;" => Address, "the thread's local memory of 4 bytes";
    atomic_on_the_stack: ".local .b32 cell; cvta.local.u64 a, cell; red.add.u32 [a], 1;" => Address, "local memory has no atomics";
    constant_is_written: "cvta.const.u64 a, table; st.u32 [a], 1;" => Address, "read-only";
    global_as_constant: "ld.const.u32 x, [out];" => Address, "not in constant memory";
    past_the_parameters: "ld.param.u32 x, [in_out+8];" => Address, "the kernel's parameters of 8 bytes";
    used_after_free: "call (a), malloc, (8); st.u32 [a], 1; call free, (a); ld.u32 x, [a];" => Address, "`ld.u32 x, [a];`";
    freed_twice: "call (a), malloc, (8); call free, (a); call free, (a);" => Address, "no live result of `malloc`";
    call_of_data: "none: .callprototype _(); call out, none;" => Address, "not the address of a function";
    trap: "setp.eq.u32 p, t, 41; @p trap;" => Trap, "thread (41, 0, 0)";
    assertion: "mov.u64 a, text; call __assertfail, (a, a, 7, a, 1);" => Assertion, "at x:7: x";
    frames_overflow: "call deeper;" => StackOverflow, "512 KiB";
    calls_overflow: "call endless;" => StackOverflow, "nested too deeply";
    index_past_the_labels: "L: .branchtargets A, A; brx.idx t, L; A:" => Operands, "the index is 2, but there are 2 labels";
    own_lane_is_missing: "bar.warp.sync 0x7fffffff;" => Operands, "its own lane, 31";
    matrix_of_a_part_of_a_warp: "setp.eq.u32 p, t, 3; @p exit; movmatrix.sync.aligned.m8n8.trans.b16 x, t;" => Operands, "31 threads left";
    mbarrier_is_not_initialised: "mbarrier.arrive.shared.b64 _, [bar];" => Operands, "not initialised";
    copy_is_out_of_bounds: "cp.async.bulk.global.shared::cta.bulk_group [out+1008], [tile], 32;" => Address, "32 bytes at offset 1008";
    tensor_map_is_garbage: "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [out, {t}], [tile];" => Operands, "the tensor map is not valid";
    different_barriers: "shr.u32 x, t, 5; bar.sync x;"
        => Deadlock, "(and 31 more) waits at barrier 0, where 1 of 2 warps have arrived, and warp 1 has not", "thread (32, 0, 0)", "barrier 1";
    barrier_is_too_large: "bar.sync 1, 96;" => Deadlock, "96 threads, more than the block has";
    masks_differ: "setp.eq.u32 p, t, 2; selp.b32 x, 6, -1, p; bar.warp.sync x;" => Deadlock, "waits for the lanes 0x00000004 of its warp";
    cluster_wait_with_no_arrival: "barrier.cluster.wait;" => Deadlock, "the cluster's barrier, where 64 threads have not arrived";
    bytes_never_come: "setp.eq.u32 p, t, 0; @p mbarrier.init.shared.b64 [bar], 1; @p mbarrier.arrive.expect_tx.shared.b64 _, [bar], 48;
        @p cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [out], 32, [bar]; bar.sync 0;
        W: mbarrier.try_wait.parity.shared.b64 q, [bar], 0; @!q bra W;"
        => Deadlock, "(and 63 more) waits for an mbarrier whose phase of parity 0 lacks 0 of 1 arrivals and 16 bytes", "mbarrier.try_wait";
    flag_is_never_set: "W: ld.volatile.u32 x, [out]; st.u32 [out+4], 7; setp.eq.u32 p, x, 0; @p bra W;"
        => Deadlock, "a change of memory that no thread makes", "ld.volatile";
    loop_has_no_end: "W: bra W;" => Deadlock, "loops for ever";
}

#[test]
fn a_fault_names_its_line_of_source_and_those_that_lead_there() {
    let items = ".file 1 \"lib.rs\" .file 2 \"caf\\303\\251.rs\"
        .func inner() { .loc 1 20 5\n .loc 2 7 9, function_name name, inlined_at 1 20 5\n trap; }";
    let fault = Snippet { items, ..snippet(".loc 1 3 1\n call inner;") }.fault();
    assert_has(fault, &["`trap;`, line 5 of the PTX\n    at café.rs:7:9\n    from lib.rs:20:5\n    from lib.rs:3:1"]);
}

#[test]
fn only_with_checks_must_an_aligned_barrier_be_one_instruction() {
    let split = snippet("setp.lt.u32 p, t, 5; @p bra OTHER; bar.sync 0; ret; OTHER: bar.sync 0;");
    assert_eq!(Snippet { checks: true, ..split }.fault().kind, FaultKind::Deadlock);
    split.run();
}

#[test]
fn more_blocks_than_a_gpu_holds_cannot_wait_for_each_other() {
    let body = "setp.ne.u32 p, t, 0; @p ret; red.add.u32 [out], 1; mov.u32 y, %nctaid.x;
        W: ld.volatile.u32 x, [out]; setp.lt.u32 p, x, y; @p bra W;";
    assert_eq!(snippet(body).sized(264, 1024).run()[0], 264);
    assert_has(snippet(body).sized(270, 1024).fault(), &["with 6 blocks that can't start until others end"]);
}

#[test]
fn a_launch_that_a_driver_refuses_never_starts() {
    let refusal = |snippet: Snippet| match snippet.try_run() {
        Err(LaunchError::Refused(refusal, reason)) => (refusal, reason),
        _ => panic!("it should be refused"),
    };
    let with = |geometry| Snippet { geometry, ..snippet("st.shared.u32 [tile], 1;") };
    let plain = Geometry::new([3, 1, 1], [1; 3]);
    assert_eq!(refusal(snippet("").sized(1, 1025)).0, Refusal::Size);
    assert_eq!(refusal(with(Geometry { dynamic_shared: 227 << 10, ..plain })).0, Refusal::Size);
    assert_eq!(refusal(with(Geometry { cluster: Some([2, 1, 1]), ..plain })).0, Refusal::Cluster);
    for (body, name) in [
        ("ret; tex.1d.v4.u32.s32 {r0, r1, r2, r3}, [a, {x}];", "line 4: `tex.1d.v4.u32.s32` has no model"),
        ("multimem.st.u32 [a], x;", "`multimem.st.u32` has no model"),
        ("call elsewhere;", "`elsewhere` is called, but the module doesn't define it"),
    ] {
        let (kind, reason) = refusal(Snippet { items: ".extern .func elsewhere();", ..snippet(body) });
        assert_eq!(kind, Refusal::Unmodelled);
        assert_has(reason, &[name]);
    }
}
