//! The matcher, and what it says about mnemonics that are not PTX.

use ptx_isa::{Form, Mismatch, families, lookup};

fn forms(mnemonic: &str) -> Vec<Form> {
    lookup(&mnemonic.split('.').collect::<Vec<_>>()).unwrap()
}

fn signature(mnemonic: &str) -> String {
    forms(mnemonic)[0].to_string()
}

fn blame(mnemonic: &str) -> (Option<&str>, String) {
    let words: Vec<_> = mnemonic.split('.').collect();
    let Mismatch { word, message } = lookup(&words).unwrap_err();
    (word.map(|index| words[index]), message)
}

#[test]
fn every_entry_is_described_and_every_row_has_a_form() {
    for entry in families().iter().flat_map(|family| &family.entries) {
        assert!(entry.about().ends_with('.'), "{:?} needs an `about` line", entry.names);
        assert_eq!(entry.rows().is_empty(), entry.refusal().is_some(), "{:?}", entry.names);
        for row in entry.rows() {
            assert!(row.mnemonics().next().is_some(), "nothing matches `{}`", row.pattern);
        }
    }
}

#[test]
fn modifiers_come_in_any_order_but_names_and_types_do_not() {
    assert_eq!(signature("mad.lo.u32.cc"), "mad.lo.cc.u32 d: u32, a: u32, b: u32, c: u32");
    assert_eq!(blame("mad.u32.wide"), (Some("wide"), "`.wide` is out of order; write `mad.wide.u32`".into()));
    assert_eq!(signature("slct.f32.s32"), "slct.f32.s32 d: f32, a: f32, b: f32, c: s32");
    assert!(lookup(&["slct", "s32", "u64"]).is_err());
}

#[test]
fn the_smallest_edit_is_suggested() {
    assert_eq!(blame("mad.wdie.u32"), (Some("wdie"), "`mad` has no modifier `.wdie`; did you mean `.wide`?".into()));
    assert_eq!(blame("ADD.u32"), (Some("ADD"), "unknown instruction `ADD`; did you mean `add`?".into()));
    assert_eq!(blame("mul.u32"), (None, "`mul.u32` needs `.hi`, `.lo` or `.wide`".into()));
    assert_eq!(blame("popc.u32"), (Some("u32"), "`popc` has no modifier `.u32`; expected `.b32` or `.b64`".into()));
    assert_eq!(blame("sub.sat.u32").0, Some("sat"));
}

#[test]
fn fragment_lengths_follow_from_shape_and_type() {
    let operands = |mnemonic: &str| signature(mnemonic).replace(mnemonic, "");
    assert_eq!(
        operands("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"),
        " {d: 4 × f32}, {a: 4 × bf16x2}, {b: 2 × bf16x2}, {c: 4 × f32}"
    );
    assert_eq!(operands("tex.a2d.v4.u32.f32"), " {d: 4 × u32}, [a, {c: u32, 3 × f32}]");
}

#[test]
fn what_the_manual_leaves_undefined_is_unsafe() {
    let safety = |mnemonic| forms(mnemonic).iter().map(|form| form.effects.safe).collect::<Vec<_>>();
    assert_eq!(safety("fns.b32"), [true, false], "only a constant base can be checked");
    for mnemonic in ["cvta.shared.u64", "cvta.shared::cluster.u64", "cvta.param.u64"] {
        assert_eq!(safety(mnemonic), [false], "{mnemonic}");
    }
    assert_eq!(safety("createpolicy.range.L2::evict_last.b64"), [false]);
    for mnemonic in ["cvta.to.shared.u64", "cvta.global.u64", "createpolicy.cvt.L2.b64"] {
        assert_eq!(safety(mnemonic), [true], "{mnemonic}");
    }
}

#[test]
fn stack_instructions_say_so() {
    for (mnemonic, uses_stack) in [("alloca.u64", true), ("stackrestore.u32", true), ("ld.local.u32", false)] {
        assert_eq!(forms(mnemonic)[0].effects.uses_stack, uses_stack, "{mnemonic}");
    }
}

#[test]
fn only_weak_global_loads_take_unified() {
    let mnemonics = ["ld.u32", "ld.weak.global.v2.f32", "ld.shared.u32", "ld.volatile.u32", "st.u32"];
    assert_eq!(mnemonics.map(|mnemonic| forms(mnemonic)[0].takes_unified), [true, true, false, false, false]);
}

#[test]
fn a_form_asks_for_no_more_than_its_own_words_need() {
    let needs = |form: &Form| format!("{}, {}", form.targets, form.version);
    for (mnemonic, expected) in [
        ("add.sat.s32", "sm_75 or later, 6.3"),
        ("add.sat.u32", "sm_107f or sm_120f, 9.2"),
        ("clmad.lo.u64", "sm_80 or later, 9.3"),
        ("sin.approx.2pi.ftz.f32", "sm_75 or later, 9.5"),
        ("spcompress.b8.b2.sp::2:4.x4", "sm_107a, 9.4"),
    ] {
        assert_eq!(needs(&forms(mnemonic)[0]), expected, "{mnemonic}");
    }
    assert_eq!(needs(&forms("ld.u32")[0].unified().unwrap()), "sm_90 or later, 8.0");
}
