//! Reading what ptxas made of a chain.

use ptx_bench::cycles::{EXTRA_STEPS, Form, forms};

/// The forms in a kernel `name` that repeats `step`.
fn chain(name: &str, step: &str) -> anyhow::Result<Vec<Form>> {
    let [short, long] = [EXTRA_STEPS, 2 * EXTRA_STEPS].map(|steps| {
        format!(
            ".version 8.0\n.target sm_90a\n.address_size 64\n.visible .entry {name}(.param .u64 address)\n{{
                .reg .b64 p, x, y;
                ld.param.u64 p, [address];
                ld.global.v2.u64 {{x, y}}, [p];
                {}
                st.global.u64 [p], x;\n}}",
            step.repeat(steps)
        )
    });
    forms([&short, &long])
}

#[test]
fn a_step_is_the_difference_between_two_chains() {
    let forms = chain("brev_b64", "brev.b64 x, x;\n").unwrap();
    assert_eq!((forms[0].mnemonic.as_str(), forms[0].sass.as_str()), ("brev.b64", "2 BREV"));
}

#[test]
fn a_folded_or_misnamed_chain_is_an_error() {
    let error = |name| chain(name, "xor.b64 x, x, y;\n").err().unwrap().to_string();
    assert_eq!(error("xor_b64"), "ptxas folded the chain of xor.b64");
    assert_eq!(error("and_b64"), "and_b64 is not a chain of and.b64");
}
