//! Repairing the PTX in `asm!`s that were written for cuda_std's back end.

use crate::llvm::Module;

/// Spellings in cuda_std that no assembler takes, each with what was meant.
const MISSPELT: [(&str, &str); 7] = [
    ("nanosleep ", "nanosleep.u32 "),
    ("fence.sc.gl", "fence.sc.gpu"),
    ("fence.acq_rel.gl", "fence.acq_rel.gpu"),
    (".acqrel.", ".acq_rel."),
    (".device.", ".gpu."),
    (".block.", ".cta."),
    (".system.", ".sys."),
];

/// The operations of `atom` that take only bits.
const ON_BITS: [&str; 5] = ["and", "or", "xor", "exch", "cas"];

pub(super) fn repair(module: &Module) {
    for function in module.functions() {
        let is_cuda_stds = function.rust_name().starts_with("cuda_std::");
        for call in function.instructions() {
            let Some(asm) = call.callee().filter(|callee| callee.is_asm()) else { continue };
            let template = if is_cuda_stds { respelt(&asm.template()) } else { asm.template() };
            call.set_callee(asm.with_template(&ended(template)));
        }
    }
}

fn respelt(template: &str) -> String {
    let template = MISSPELT.iter().fold(template.to_owned(), |text, (wrong, meant)| text.replace(wrong, meant));
    let as_bits = |text: String, operation: &&str| {
        ['u', 's', 'f']
            .iter()
            .fold(text, |text, kind| text.replace(&format!(".{operation}.{kind}"), &format!(".{operation}.b")))
    };
    if template.starts_with("atom.") { ON_BITS.iter().fold(template, as_bits) } else { template }
}

/// That back end adds a missing semicolon, to users' templates too.
fn ended(template: String) -> String {
    let last_line = template.trim_end().lines().next_back().unwrap_or_default();
    // An operand is written `${0}`, and so doesn't close a block.
    let ends_in_operand =
        last_line.strip_suffix('}').is_some_and(|rest| rest.trim_end_matches(char::is_numeric).ends_with("${"));
    let is_whole = last_line.is_empty() || last_line.ends_with([';', '{', '}', ':', '/']) && !ends_in_operand;
    if is_whole || last_line.contains("//") { template } else { template + ";" }
}
