//! A block costs nothing: it gives the same machine instructions as the `asm!` that an expert would write.

use std::fmt::Write;

use ptx_tests::Scratch;

/// A name, the statements with `ptx!`, and the same with `asm!`. Both read the fields of `v`, and write them.
const PAIRS: &[(&str, &str, &str)] = &[
    (
        "add",
        "ptx! { add.u32 v.d, v.a, v.b; }",
        r#"pure!("add.u32 {}, {}, {};", out(reg32) v.d, in(reg32) v.a, in(reg32) v.b)"#,
    ),
    (
        "wide",
        "ptx! { mad.wide.u32 v.w, v.a, v.b, v.w; }",
        r#"pure!("mad.wide.u32 {0}, {1}, {2}, {0};", inout(reg64) v.w, in(reg32) v.a, in(reg32) v.b)"#,
    ),
    ("signed", "ptx! { mul.hi.s32 v.s, v.s, -7; }", r#"pure!("mul.hi.s32 {0}, {0}, -7;", inout(reg32) v.s)"#),
    ("short", "ptx! { mul.lo.u16 v.h, v.h, 5; }", r#"pure!("mul.lo.u16 {0}, {0}, 5;", inout(reg16) v.h)"#),
    (
        "single",
        "ptx! { fma.rn.f32 v.x, v.x, v.y, 1.5; }",
        r#"pure!("fma.rn.f32 {0}, {0}, {1}, 1.5;", inout(reg32) v.x, in(reg32) v.y)"#,
    ),
    (
        "double",
        "ptx! { fma.rz.f64 v.z, v.z, v.z, v.z; }",
        r#"pure!("fma.rz.f64 {0}, {0}, {0}, {0};", inout(reg64) v.z)"#,
    ),
    (
        "float_constant",
        "ptx! { mul.rn.f32 v.x, v.x, const { 1.0 / 4.0 }; }",
        r#"pure!("mul.rn.f32 {0}, {0}, 0.25;", inout(reg32) v.x)"#,
    ),
    (
        "constant",
        "ptx! { lop3.b32 v.d, v.a, v.b, v.d, const { 0xf0 & 0xcc }; }",
        r#"pure!("lop3.b32 {0}, {1}, {2}, {0}, 0xc0;", inout(reg32) v.d, in(reg32) v.a, in(reg32) v.b)"#,
    ),
    (
        "bool_in",
        "ptx! { selp.u32 v.d, 10, 20, (v.a > v.b); }",
        r#"pure!("{{ .reg .pred p; setp.gt.u32 p, {1}, {2}; selp.u32 {0}, 10, 20, p; }}", out(reg32) v.d, in(reg32) v.a, in(reg32) v.b)"#,
    ),
    (
        "bool_between",
        "let p; ptx! { setp.lt.f32 p, v.x, v.y; } ptx! { selp.u32 v.d, v.a, v.b, p; }",
        r#"pure!("{{ .reg .pred p; setp.lt.f32 p, {3}, {4}; selp.u32 {0}, {1}, {2}, p; }}", out(reg32) v.d, in(reg32) v.a, in(reg32) v.b, in(reg32) v.x, in(reg32) v.y)"#,
    ),
    (
        "guard",
        "ptx! { @(v.a > v.b) brev.b32 v.d, v.d; }",
        r#"pure!("{{ .reg .pred p; setp.gt.u32 p, {1}, {2}; @p brev.b32 {0}, {0}; }}", inout(reg32) v.d, in(reg32) v.a, in(reg32) v.b)"#,
    ),
    (
        "chain",
        "ptx! { add.cc.u32 v.list[0], v.list[0], v.a; for i in 1..4 { addc.cc.u32 v.list[i], v.list[i], 0; } }",
        r#"pure!("add.cc.u32 {0}, {0}, {4}; addc.cc.u32 {1}, {1}, 0; addc.cc.u32 {2}, {2}, 0; addc.cc.u32 {3}, {3}, 0;", inout(reg32) v.list[0], inout(reg32) v.list[1], inout(reg32) v.list[2], inout(reg32) v.list[3], in(reg32) v.a)"#,
    ),
    (
        "array_load",
        "ptx! { ld.global.v4.u32 v.list, [v.p + 16]; }",
        r#"asm!("ld.global.v4.u32 {{{}, {}, {}, {}}}, [{}+16];", out(reg32) v.list[0], out(reg32) v.list[1], out(reg32) v.list[2], out(reg32) v.list[3], in(reg64) v.p, options(pure, readonly))"#,
    ),
    (
        "array_store",
        "ptx! { st.global.v4.f32 [v.p], v.acc; }",
        r#"asm!("st.global.v4.f32 [{}], {{{}, {}, {}, {}}};", in(reg64) v.p, in(reg32) v.acc[0], in(reg32) v.acc[1], in(reg32) v.acc[2], in(reg32) v.acc[3])"#,
    ),
    (
        "matrix",
        "ptx! { mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 v.acc, {v.a, v.b}, {v.d}, v.acc; }",
        r#"asm!("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {{{0}, {1}, {2}, {3}}}, {{{4}, {5}}}, {{{6}}}, {{{0}, {1}, {2}, {3}}};", inout(reg32) v.acc[0], inout(reg32) v.acc[1], inout(reg32) v.acc[2], inout(reg32) v.acc[3], in(reg32) v.a, in(reg32) v.b, in(reg32) v.d, options(nomem))"#,
    ),
    (
        "byte_in",
        "ptx! { cvt.rn.f32.u8 v.x, v.byte; }",
        r#"pure!("cvt.rn.f32.u8 {}, {};", out(reg32) v.x, in(reg16) u16::from(v.byte))"#,
    ),
    (
        "signed_byte_in",
        "ptx! { cvt.s32.s8 v.s, v.byte as i8; }",
        r#"pure!("cvt.s32.s8 {}, {};", out(reg32) v.s, in(reg16) i16::from(v.byte as i8))"#,
    ),
    (
        "byte_out",
        "ptx! { cvt.sat.u8.s32 v.byte, v.s; }",
        r#"let b: u16; pure!("cvt.sat.u8.s32 {}, {};", out(reg16) b, in(reg32) v.s); v.byte = b as u8"#,
    ),
    (
        "byte_into_word",
        "ptx! { ld.global.u8 v.d, [v.p]; }",
        r#"asm!("ld.global.u8 {}, [{}];", out(reg32) v.d, in(reg64) v.p, options(pure, readonly))"#,
    ),
    (
        "signed_byte_into_word",
        "ptx! { ld.global.s8 v.s, [v.p]; }",
        r#"asm!("ld.global.s8 {}, [{}];", out(reg32) v.s, in(reg64) v.p, options(pure, readonly))"#,
    ),
    (
        "half",
        "ptx! { mul.f16 v.f, v.f, v.f; }",
        r#"let mut h = v.f.to_bits(); pure!("mul.f16 {0}, {0}, {0};", inout(reg16) h); v.f = f16::from_bits(h)"#,
    ),
    (
        "half_from_single",
        "let g: bf16; ptx! { cvt.rn.bf16.f32 g, v.x; } v.h = g.to_bits()",
        r#"pure!("cvt.rn.bf16.f32 {}, {};", out(reg16) v.h, in(reg32) v.x)"#,
    ),
    (
        "half_pairs",
        "let pair: [f16; 2]; ptx! { cvt.rn.f16x2.f32 pair, v.x, v.y; } ptx! { fma.rn.f16x2 v.d, pair, pair, pair; }",
        r#"pure!("{{ .reg .b32 t; cvt.rn.f16x2.f32 t, {1}, {2}; fma.rn.f16x2 {0}, t, t, t; }}", out(reg32) v.d, in(reg32) v.x, in(reg32) v.y)"#,
    ),
    (
        "huge",
        "let old: u128; ptx! { atom.global.exch.b128 old, [v.p], u128::from(v.w); } v.w = (old >> 64) as u64",
        r#"asm!("{{ .reg .b128 t; mov.b128 t, {{{0}, 0}}; atom.global.exch.b128 t, [{1}], t; mov.b128 {{_, {0}}}, t; }}", inout(reg64) v.w, in(reg64) v.p)"#,
    ),
    (
        "shuffle",
        "ptx! { shfl.sync.bfly.b32 v.x, v.x, 1, 31, -1; }",
        r#"asm!("shfl.sync.bfly.b32 {0}, {0}, 1, 31, -1;", inout(reg32) v.x, options(nomem))"#,
    ),
    (
        "barrier",
        "ptx! { st.shared.u32 [v.a], v.b; bar.sync 0; ld.shared.u32 v.d, [v.a + 4]; }",
        r#"asm!("st.shared.u32 [{1}], {2}; bar.sync 0; ld.shared.u32 {0}, [{1}+4];", out(reg32) v.d, in(reg32) v.a, in(reg32) v.b)"#,
    ),
    (
        "repeat",
        "ptx! { .reg .pred p; L: shr.u32 v.d, v.d, 1; setp.gt.u32 p, v.d, 9; @p bra L; }",
        r#"asm!("{{ .reg .pred p; %L: shr.u32 {0}, {0}, 1; setp.gt.u32 p, {0}, 9; @p bra %L; }}", inout(reg32) v.d, options(nomem))"#,
    ),
];

const PRELUDE: &str = "
#![feature(asm_experimental_arch)]
#![allow(named_asm_labels, unsafe_op_in_unsafe_fn)]
use core::arch::asm;
use ptx_runtime::{bf16, f16, kernel, ptx, thread};

macro_rules! pure { ($($arguments:tt)*) => { asm!($($arguments)*, options(pure, nomem)) }; }

#[repr(C)]
struct Values { p: *mut u32, w: u64, z: f64, list: [u32; 4], acc: [f32; 4], a: u32, b: u32, d: u32, s: i32, x: f32, y: f32, h: u16, f: f16, byte: u8 }
";

#[test]
fn blocks_give_the_machine_code_of_handwritten_asm() {
    let mut source = PRELUDE.to_owned();
    for (name, ours, raw) in PAIRS {
        for (prefix, body) in [("ours", ours), ("raw", raw)] {
            let values = "let v = &mut *all.add(thread::thread_idx_x() as usize);";
            writeln!(source, "#[kernel] unsafe fn {prefix}_{name}(all: *mut Values) {{ {values} {body}; }}").unwrap();
        }
    }
    let module = Scratch::new("overhead", &source).module("sm_90");
    let instructions = |kernel: String| {
        let mut mnemonics = module.sass(&kernel).mnemonics();
        mnemonics.retain(|mnemonic| *mnemonic != "NOP");
        mnemonics.sort_unstable();
        mnemonics
    };
    let differences = PAIRS.iter().filter_map(|(name, ..)| {
        let [ours, raw] = ["ours", "raw"].map(|prefix| instructions(format!("{prefix}_{name}")));
        (ours != raw).then(|| format!("{name}:\n  ptx! {ours:?}\n  asm! {raw:?}\n"))
    });
    let differences: String = differences.collect();
    assert!(differences.is_empty(), "{differences}");
}
