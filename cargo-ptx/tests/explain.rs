//! `cargo ptx explain`.

mod support;

use support::{assert_has, cargo_ptx, exits};

/// The explanation, with single spaces between columns.
fn explain(name: &str) -> String {
    let (stdout, stderr) = exits(0, &mut cargo_ptx(&["explain", name]));
    assert_eq!(stderr, "");
    stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[test]
fn a_mnemonic_gets_its_operands_effects_and_cost() {
    assert_has(
        &explain("mad.wide.u32"),
        &[
            "\nptx! { mad.wide.u32 d, a, b, c; }\n",
            "d written .u64 \"=l\" `u64`\na read .u32 \"r\" `u32`\nb read .u32 \"r\" `u32`\nc read .u64 \"l\" `u64`\n",
            "effects none (pure)\nsafety safe\ntarget sm_75 or later\n",
            "cycles, measured on an NVIDIA",
            "IMAD.WIDE.U32",
        ],
    );
}

#[test]
fn addresses_immediates_and_vectors_are_told_apart() {
    assert_has(
        &explain("cp.async.cg.shared.global"),
        &[
            "unsafe { ptx! { cp.async.cg.shared.global [",
            "shared address \"r\"",
            "\"n\" a constant",
            "sm_80",
            "PTX 7.0",
        ],
    );
    let mma = explain("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32");
    assert_has(&mma, &["d written 4 × .f32 \"=f\"", "b read 2 × .f16x2 \"r\"", "convergent", "needs `unsafe`"]);
    assert!(!explain("sad.u16").contains("cycles"));
}

#[test]
fn special_registers_are_read_with_mov() {
    for spelling in ["%clock64", "%%clock64", "clock64"] {
        assert_has(&explain(spelling), &["ptx! { mov.u64 value, %clock64; }", "volatile"]);
    }
    assert_has(&explain("%tid"), &["%tid.x value: u32"]);
}

#[test]
fn an_opcode_lists_its_forms() {
    let forms = explain("mad");
    assert_has(&forms, &["mad.wide.u32 d: u64, a: u32, b: u32, c: u64", "mad.lo.cc.u32", "f32"]);
    assert!(!forms.contains("mad.wide.u64"));
    assert!(!explain("mad.wide").contains("mad.lo"));
    assert_has(&explain("ld"), &["<type>: ", "For more, name one: cargo ptx explain ld."]);
}

#[test]
fn a_pasted_instruction_is_its_mnemonic() {
    assert_eq!(explain("@p mad.wide.u32 %0, %1, %2, %3;"), explain("mad.wide.u32"));
}

#[test]
fn mistakes_fail_with_advice() {
    for (name, advice) in [
        ("mad.wdie.u32", "did you mean `.wide`?"),
        ("mda", "did you mean `mad`?"),
        ("mad.wide.u64", "doesn't go with"),
        ("%lanied", "did you mean `%laneid`?"),
        ("ret", "not allowed"),
        ("", "name an instruction"),
    ] {
        let (stdout, stderr) = exits(1, &mut cargo_ptx(&["explain", name]));
        assert_eq!(stdout, "");
        assert_has(&stderr, &[advice]);
    }
}
