//! The reproducers of public reports that LLVM or ptxas gets wrong without a repair.

use crate::{MODULE, assert_counts, assert_ptx};

#[test]
fn a_shift_keeps_the_test_of_a_wide_count() {
    // There is one choice for each shift.
    assert_eq!(MODULE.entry("guarded_shift").matches("selp.").count(), 5, "{}", MODULE.entry("guarded_shift"));
}

#[test]
fn a_negated_truth_is_minus_one_as_a_bfloat() {
    let ptx = MODULE.entry("truth_as_bfloat");
    assert_eq!(ptx.matches("0xBF80").count(), 2, "{ptx}");
}

#[test]
fn ptxas_gets_no_instruction_that_it_would_assemble_wrongly() {
    assert_ptx("negated_short", &[], &["neg.s16", "abs.s16"]);
    assert_ptx("truth_as_float", &[], &["cvt.rn."]);
    assert_counts("float_as_short", &[("F2I.U16", 0), ("F2I.S16", 0)]);
    assert_ptx("branch_on_copied_sign", &[], &["copysign."]);
    assert_ptx("packed_sums", &[], &["add.s16x2"]);
    assert_counts("negated_maximum_of_parameters", &[("LOP3", 1), ("VIMNMX3", 0)]);
}
