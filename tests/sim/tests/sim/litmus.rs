//! Message passing and store buffering get the memory model's verdict, for each scope and each distance of two threads.
//!
//! The expected verdicts follow the manual: two operations are morally strong if the scope of each has the other's thread.

use ptx_sim::{FaultKind, Geometry, LaunchError};

use crate::support::{Snippet, snippet};

const SCOPES: [&str; 4] = ["cta", "cluster", "gpu", "sys"];

/// Launches in which the threads that have `r0` = 0 and 1 are in one block, one cluster, and one grid. Each comes with
/// the index of the narrowest scope that has both.
fn distances() -> impl Iterator<Item = (usize, Geometry)> {
    let apart = Geometry::new([2, 1, 1], [1; 3]);
    [Geometry::new([1; 3], [33, 1, 1]), Geometry { cluster: Some([2, 1, 1]), ..apart }, apart].into_iter().enumerate()
}

/// Checks in several schedules that `body` races unless it `is_ordered`, and that the words that it then leaves are good.
#[track_caller]
fn assert_verdict(geometry: Geometry, body: &str, is_ordered: bool, is_allowed: impl Fn(&[u32]) -> bool) {
    let text =
        format!("rem.u32 x, t, 32; setp.ne.u32 p, x, 0; @p ret; shr.u32 r0, t, 5; add.u32 r0, r0, block; {body}");
    for seed in [None, Some(1), Some(2), Some(3)] {
        match (Snippet { geometry, seed, checks: true, ..snippet(&text) }).try_run() {
            Ok((words, _)) => {
                assert!(is_ordered && is_allowed(&words), "{geometry:?} passes with {:?}: {body}", &words[..4])
            }
            Err(LaunchError::Fault(fault)) if !is_ordered && fault.kind == FaultKind::Race => {}
            Err(error) => panic!("{geometry:?}: {body}\n{error}"),
        }
    }
}

/// One thread writes 42 and then does `send`. The other does `look` until it gives `x`, then `receive`, and then reads.
#[track_caller]
fn assert_message(geometry: Geometry, [send, look, receive]: [&str; 3], is_ordered: bool) {
    let body = format!(
        "setp.eq.u32 p, r0, 1; @p bra WAIT; st.u32 [out], 42; {send} ret;
        WAIT: {look} setp.eq.u32 p, x, 0; @p bra WAIT; {receive} ld.u32 x, [out]; st.u32 [out+8], x;"
    );
    assert_verdict(geometry, &body, is_ordered, |words| words[2] == 42);
}

#[test]
fn message_passing_needs_a_release_and_an_acquire_that_each_reach_the_other() {
    let (set, look) = ("st.relaxed.sys.u32 [out+4], 1;", "ld.relaxed.sys.u32 x, [out+4];");
    for (needed, geometry) in distances() {
        for (first, second) in (0..4).flat_map(|first| (0..4).map(move |second| (first, second))) {
            let (is_ordered, [first, second]) = (first.min(second) >= needed, [SCOPES[first], SCOPES[second]]);
            let sends = [format!("st.release.{first}.u32 [out+4], 1;"), format!("fence.acq_rel.{first}; {set}")];
            for send in &sends {
                assert_message(geometry, [send, &format!("ld.acquire.{second}.u32 x, [out+4];"), ""], is_ordered);
                assert_message(geometry, [send, look, &format!("fence.sc.{second};")], is_ordered);
            }
        }
        assert_message(geometry, [set, "ld.acquire.sys.u32 x, [out+4];", ""], false);
        assert_message(geometry, ["st.release.sys.u32 [out+4], 1;", look, ""], false);
        assert_message(geometry, [&format!("{set} fence.sc.sys;"), look, "fence.sc.sys;"], false);
    }
}

#[test]
fn message_passing_needs_a_flag_that_is_morally_strong() {
    for ((needed, geometry), scope) in distances().flat_map(|distance| (0..4).map(move |scope| (distance, scope))) {
        let (name, fence) = (SCOPES[scope], "fence.sc.sys;");
        let (send, look) =
            (format!("{fence} st.relaxed.{name}.u32 [out+4], 1;"), format!("ld.relaxed.{name}.u32 x, [out+4];"));
        assert_message(geometry, [&send, &look, fence], scope >= needed);
    }
}

#[test]
fn an_atom_acquires_with_a_fence_but_a_red_does_not() {
    // The second flag only makes the reader late.
    let (send, look) =
        ("st.release.gpu.u32 [out+4], 1; st.relaxed.gpu.u32 [out+12], 1;", "ld.relaxed.gpu.u32 x, [out+12];");
    for (_, geometry) in distances() {
        assert_message(geometry, [send, look, "atom.add.u32 y, [out+4], 1; fence.acq_rel.gpu;"], true);
        assert_message(geometry, [send, look, "red.add.u32 [out+4], 1; fence.acq_rel.gpu;"], false);
    }
}

#[test]
fn store_buffering_races_unless_it_is_morally_strong_and_then_never_reads_two_zeros() {
    for (needed, geometry) in distances() {
        for (scope, name) in SCOPES.iter().enumerate() {
            let body = |strength: &str| {
                format!(
                    "mad.wide.u32 a, r0, 4, out; mad.wide.s32 b, r0, -4, out;
                    st{strength}.u32 [a], 1; fence.sc.{name}; ld{strength}.u32 x, [b+4]; st.u32 [a+8], x;"
                )
            };
            let is_allowed = |words: &[u32]| words[2..4] != [0, 0];
            assert_verdict(geometry, &body(&format!(".relaxed.{name}")), scope >= needed, is_allowed);
            // The fences order one of the two pairs of accesses, whichever fence comes first, and the other pair races.
            assert_verdict(geometry, &body(""), false, is_allowed);
        }
    }
}
