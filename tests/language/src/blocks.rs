//! Registers, guards, labels, loops and the carry flag.

use ptx_runtime::{kernels, ptx};

#[inline(always)]
fn shrink(mut n: u32) -> u32 {
    ptx! { .reg .pred p; AGAIN: shr.u32 n, n, 1; setp.gt.u32 p, n, 9; @p bra AGAIN; }
    n
}

fn shrunk(n: u32) -> u32 {
    if n >> 1 > 9 { shrunk(n >> 1) } else { n >> 1 }
}

kernels! {
    fn in_angles(a: u32, b: u32) -> (u64, bool) {
        let d;
        ptx!< .reg .u32 t<2>; mov.u32 t0, a; mov.u32 t1, u32::from(core::convert::identity::<u16>(b as u16)); mad.wide.u32 d, t0, t1, 1 << 4 >;
        (d, a > b)
    }
}

cases! { |a, b, t|
    outputs_never_share_a_register_with_inputs {
        let (mut lo, mut hi) = (a, b);
        ptx! { add.cc.u32 lo, lo, b; addc.u32 hi, hi, a; }
        let (mut x, mut y) = (a, b);
        for _ in 0..t % 4 {
            ptx! { add.cc.u32 x, x, b; addc.u32 y, y, a; }
        }
        values![lo, hi, x, y]
    } == {
        let (start, step) = (u64::from(b) << 32 | u64::from(a), u64::from(a) << 32 | u64::from(b));
        let [once, looped] = [1, t % 4].map(|rounds| start.wrapping_add(step.wrapping_mul(rounds.into())));
        values![once as u32, once >> 32, looped as u32, looped >> 32]
    };

    a_guarded_write_keeps_the_old_value {
        let mut d = 7;
        ptx! { .reg .pred p; setp.ne.u32 p, a, 0; @p mov.u32 d, 1; }
        let (c, mut e, mut f) = (a > b, a, a);
        ptx! { @c mov.u32 e, b; @!c mov.u32 f, b; }
        values![d, e, f]
    } == values![if a == 0 { 7 } else { 1 }, a.min(b), a.max(b)];

    a_skipped_write_keeps_the_old_value {
        let mut d = b;
        ptx! { @(a & 1 == 0) bra END; mov.u32 d, 5; END: }
        values![d]
    } == values![if a & 1 == 0 { b } else { 5 }];

    a_write_on_every_path_needs_no_old_value {
        let d;
        ptx! { @(a < b) bra LESS; mov.u32 d, 1; bra END; LESS: mov.u32 d, 2; END: }
        values![d]
    } == values![if a < b { 2 } else { 1 }];

    a_register_written_on_some_paths_starts_at_zero {
        let (g, d, e, f, wide): (bool, u32, u32, bool, u128);
        g = b & 1 == 1;
        ptx! {
            .reg .b32 m; .reg .b8 byte; .reg .pred p; .reg .b128 w;
            @!g bra S;
            and.b32 m, a, 3; cvt.u8.u32 byte, a; mov.pred p, 1; mov.b128 w, {5, 6};
            S: mov.u32 d, m; cvt.u32.u8 e, byte; mov.pred f, p; mov.b128 wide, w;
        }
        values![d, e, f, wide, wide >> 64]
    } == if b & 1 == 1 { values![a & 3, a & 0xff, 1, 5, 6] } else { [0; 8] };

    a_borrow_is_an_inverted_carry {
        let (s, d);
        ptx! { add.cc.u32 s, a, b; subc.u32 d, 0, 0; }
        values![s, d]
    } == values![a.wrapping_add(b), if a.checked_add(b).is_some() { u32::MAX } else { 0 }];

    a_chain_may_run_under_one_guard {
        let (mut lo, mut hi, go) = (a, 0, t & 1 == 0);
        ptx! { @go add.cc.u32 lo, lo, b; @go addc.u32 hi, hi, 0; }
        values![lo, hi]
    } == if t & 1 == 0 { values![a.wrapping_add(b), a.checked_add(b).is_none()] } else { values![a] };

    labels_survive_inlining {
        values![shrink(a), shrink(b), shrink(100)]
    } == values![shrunk(a), shrunk(b), 6];

    declared_registers_do_not_capture_the_compilers {
        let d;
        ptx! { .reg .b32 %r<4>; mov.u32 %r1, 9; mov.u32 %r2, 7; add.u32 d, a, %r2; }
        values![d]
    } == values![a.wrapping_add(7)];

    inner_scopes_shadow_outer_ones_and_rust {
        let (d, e);
        ptx! {
            .reg .u32 b;
            mov.u32 b, 1;
            { .reg .u32 b; mov.u32 b, 2; add.u32 d, a, b; }
            add.u32 e, a, b;
        }
        values![d, e]
    } == values![a.wrapping_add(2), a.wrapping_add(1)];

    loops_unroll_with_their_own_labels {
        let mut ones = 0;
        ptx! {
            for i in 0..=31 {
                .reg .pred clear; .reg .b32 bit;
                and.b32 bit, a, (1 << i);
                setp.eq.u32 clear, bit, 0;
                @clear bra NEXT;
                add.u32 ones, ones, 1;
                NEXT:
            }
        }
        values![ones]
    } == values![a.count_ones()];

    loop_ranges_fold {
        let mut hash = a;
        ptx! { for i in (1..8).step_by(3).rev() { for j in i / 2..i { mad.lo.u32 hash, hash, 31, (8 * i + j); } } }
        values![hash]
    } == {
        let terms = (1..8_u32).step_by(3).rev().flat_map(|i| (i / 2..i).map(move |j| 8 * i + j));
        values![terms.fold(a, |hash, term| hash.wrapping_mul(31).wrapping_add(term))]
    };

    register_arrays_and_vectors_stand_for_vectors {
        let (swapped, mut halves): (u64, [u16; 4]);
        halves = [0; 4];
        ptx! {
            .reg .b32 r<2>; .reg .v2 .b32 v;
            mov.b32 r[0], a; mov.b32 r1, b;
            mov.v2.b32 v, r;
            mov.b64 swapped, {v.y, v.x};
            mov.b64 {for i in (0..4).rev() { halves[i] }}, swapped;
        }
        values![swapped, halves[0], halves[3]]
    } == values![u64::from(a) << 32 | u64::from(b), a >> 16, b & 0xffff];

    angle_brackets_mean_the_same {
        let (d, greater) = in_angles(a, b);
        values![d, greater]
    } == values![u64::from(a) * u64::from(b & 0xffff) + 16, a > b];
}
