//! The interpreter's own rules. What each instruction computes is held to the hardware in tests/model.

use ptx_model::Block;

fn run<const N: usize>(listing: &'static str, mut registers: [u128; N]) -> [u128; N] {
    // SAFETY: the listings here use only addresses of live buffers.
    unsafe { Block::new(listing, N + 4).run(&mut registers) };
    registers
}

#[test]
fn a_loop_runs_until_its_guard_fails() {
    assert_eq!(run("shr.u32 r0, r0, 1\nsetp.gt.u32 r1|_, r0, 9\n@r1 bra 0", [100]), [6]);
}

#[test]
fn a_branch_may_leave_the_block() {
    assert_eq!(run("@!r1 bra 2\nmov.u32 r0, 1", [7]), [7]);
}

#[test]
fn types_cut_inputs_and_extend_results() {
    assert_eq!(run("mul.wide.u16 r0, r0, 2", [u128::MAX]), [0x1_fffe]);
    assert_eq!(run("mul.wide.s16 r0, r0, 2", [0xffff]), [-2_i128 as u128]);
}

#[test]
fn a_borrow_is_an_inverted_carry() {
    assert_eq!(run("add.cc.u32 r0, 0, 0\nsubc.u32 r0, 0, 0", [0]), [0xffff_ffff]);
    assert_eq!(run("sub.cc.u32 r0, 0, 0\nsubc.u32 r0, 0, 0", [0]), [0]);
}

#[test]
fn vectors_are_lowest_first() {
    assert_eq!(run("mov.b32 {r0 r1 _ r2}, r0", [0x0403_0201, 0, 0]), [1, 2, 4]);
    assert_eq!(run("mov.b128 r0, {r0 r1}", [1, 2]), [2 << 64 | 1, 2]);
}

#[test]
fn addresses_have_offsets() {
    let mut words = [0x0000_0002_0000_0001_u64, 0];
    let end = words.as_mut_ptr_range().end.expose_provenance() as u128;
    run("ld.global.v2.u32 {r2 r3}, [r0+-16]\nst.v2.u32 [r0+r1], {r3 r2}", [end, -8_i128 as u128]);
    assert_eq!(words[1], 0x0000_0001_0000_0002);
}

#[test]
fn an_instruction_with_no_model_is_harmless_until_reached() {
    assert_eq!(run("@r0 ?new.op\nmov.u32 r0, 1", [0]), [1]);
}

#[test]
#[should_panic = "it has no model"]
fn an_instruction_with_no_model_panics() {
    run("?new.op", []);
}

/// No GPU at hand runs these, so the values are worked out by hand.
#[test]
fn forms_after_ptx_9_0_have_their_results_or_no_model() {
    assert_eq!(run("clmad.lo.u64 r0, 7, 7, 1\nclmad.hi.u64 r1, -1, 6, 0", [0; 2]), [0b1_0100, 0b10]);
    assert_eq!(
        run("add.sat.s8x4 r0, r0, r1\nsub.u8x4 r1, r1, r2", [0x7f80_0102, 0x01ff_01fd, 0x0200_0001]),
        [0x7f80_02ff, 0xffff_01fc, 0x0200_0001]
    );
    assert_eq!(run("sin.approx.2pi.ftz.f32 r0, r0", [1000.75_f32.to_bits().into()]), [(-1.0_f32).to_bits().into()]);
    for line in ["cvt.rn.pzo.f16.f32 r0, r0", "mul.f16x2.f16x2.bf16x2 r0, r0, r0", "set.eq.u8x4 r0, r0, r0"] {
        assert_eq!(Block::new(line, 1).unmodelled(), line.split(' ').next());
    }
}
