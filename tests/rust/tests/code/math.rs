//! `math` on the CPU, and what it and other crates' arithmetic become on the GPU.

use ptx_rust_tests::math::{self, FUNCTIONS};

use crate::accuracy::{distance, excesses, references};
use crate::{MODULE, assert_counts, assert_ptx};

#[test]
fn what_cuda_adds_is_about_as_accurate_on_the_cpu() {
    let rows = references();
    let results: Vec<_> = rows.iter().map(|([a, b], _)| math::every_function(*a, *b).to_vec()).collect();
    // These two are std's, which loses accuracy near 1.
    let allowed = |function: usize| match FUNCTIONS[function] {
        ("acosh" | "atanh", _) => u64::MAX - 1,
        (_, [_, 0]) => 0,
        (_, [_, cudas]) => cudas + 2,
    };
    assert_eq!(excesses(&rows, &results, 64, allowed), [""; 0]);
}

#[test]
fn exact_functions_are_instructions() {
    assert_ptx("exact", &["sqrt.rn.f32", "cvt.rmi.f32.f32", "fma.rn.f32", "cvt.rpi.f32.f32"], &["bra", "call"]);
}

#[test]
fn libdevices_own_stack_is_no_cause_for_a_warning() {
    assert!(MODULE.sass("libm_singles").resources.stack > 0);
    assert!(!MODULE.warnings.iter().any(|warning| warning.contains("`libm_singles`")), "{:?}", MODULE.warnings);
}

/// These fail if `half` or `libm` renames a function that the build replaces.
#[test]
fn half_and_libm_use_the_hardware() {
    assert_ptx("multiply_f16", &["mul.rn.f16"], &["cvt.", "bra"]);
    assert_ptx("multiply_bf16", &["mul.rn.bf16"], &["cvt.", "bra"]);
    assert_counts("libm_exp", &[("FFMA", 10), ("CALL", 0), ("MUFU", 0)]);
    assert_ptx("libm_singles", &["sqrt.rn.f32"], &[]);
}

#[path = "../../../../ptx-build/src/gpu/exp.rs"]
mod exp;

#[test]
fn the_replacement_of_expf_is_within_one_unit() {
    for x in (0..=u32::MAX).step_by(9973).map(f32::from_bits).chain([f32::INFINITY, f32::NEG_INFINITY]) {
        let got = exp::exp(x, f32::mul_add);
        assert!(distance(got.into(), f64::from(x).exp(), 32) <= 1, "exp({x:e}) is not {got:e}");
    }
}
