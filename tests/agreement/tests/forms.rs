//! Choices between forms that ptxas can't judge, since either would assemble.

#[test]
fn a_negated_variable_picks_the_form_that_negates_it() {
    for (operands, emitted) in [("d, a, b, -c", "%arg2, -%arg3;"), ("d, -a, b, c", "%arg0, -%arg1, %arg2, %arg3;")] {
        let body = format!("vmad.u32.u32.u32 {operands}").parse().unwrap();
        let ptx = ptx_expand::check(body, None).unwrap().to_ptx();
        assert!(ptx.contains(emitted), "{ptx}");
    }
}
