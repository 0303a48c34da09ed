//! Every form up to sm_90 that a thread, a warp or a block runs by itself has a model.

use ptx_isa::{Form, Operand, Shape};
use ptx_model::Block;
use ptx_model_tests::forms;

/// The families that have no model. Any other, such as a new one, must.
const ASYNCHRONOUS_OR_MATRIX: [&str; 12] = [
    "sparse",
    "fabric",
    "multimem",
    "async_copy",
    "tensor_copy",
    "mbarrier",
    "texture",
    "surface",
    "wmma",
    "mma",
    "wgmma",
    "tcgen05",
];

/// What docs/testing.md lists as having no model in the other families.
const EXCEPTIONS: [&str; 9] = [
    "alloca",
    "stack",
    "brkpt",
    "barrier.cluster",
    "%pm",
    "%envreg",
    "%reserved_smem",
    "%total_smem_size",
    "%aggr_smem_size",
];

fn operand(operand: &Operand) -> String {
    match &operand.shape {
        Shape::Scalar(_) => "r0".into(),
        Shape::Vector { len, .. } => format!("{{{}}}", vec!["r0"; *len].join(" ")),
        Shape::Address { .. } => "[r0+0]".into(),
        Shape::Pair(_) => "r0|r0".into(),
        Shape::Label => "0".into(),
        Shape::Sink => "_".into(),
    }
}

fn line(form: &Form) -> String {
    let operands = form.operands.iter().map(operand).collect::<Vec<_>>().join(", ");
    match form.operands.first().map(|first| &first.shape) {
        _ if !form.mnemonic.starts_with('%') => format!("{} {operands}", form.mnemonic),
        Some(Shape::Vector { .. }) => format!("mov.v4.u32 {operands}, {}", form.mnemonic),
        _ => format!("mov.u32 {operands}, {}", form.mnemonic),
    }
}

#[test]
fn forms_have_a_model_unless_they_are_listed() {
    let families = ptx_isa::families().iter().filter(|family| !ASYNCHRONOUS_OR_MATRIX.contains(&family.file));
    let forms: Vec<Form> = families.flat_map(|family| forms::of(family.file).into_values().flatten()).collect();
    assert!(forms.len() > 5000, "only {} forms were found", forms.len());
    let is_wrong = |form: &&Form| {
        let is_listed = EXCEPTIONS.iter().any(|start| form.mnemonic.starts_with(start));
        Block::new(line(form).leak(), 1).unmodelled().is_some() != is_listed
    };
    let wrong: Vec<String> = forms.iter().filter(is_wrong).map(ToString::to_string).collect();
    assert!(wrong.is_empty(), "these have no model, or have one and are listed as having none: {wrong:#?}");
}
