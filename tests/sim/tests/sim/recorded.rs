//! Holds the simulator to the bits that a GPU gave.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use ptx_sim_tests::{Case, Simulator, compiled, digest, gemm, matrices, tensors};
use rayon::prelude::*;

fn folder(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

fn recording(family: &str) -> BTreeMap<String, String> {
    let text = fs::read_to_string(folder("recordings").join(format!("{family}.txt"))).unwrap();
    text.lines().filter_map(|line| line.split_once(' ')).map(|(name, digest)| (name.into(), digest.into())).collect()
}

fn replay(family: &str, seed: Option<u64>, cases: impl IntoParallelIterator<Item = Case>) {
    let recorded = recording(family);
    let fault = |case: Case| match (case.run(&mut Simulator { seed, ..Simulator::default() }), recorded.get(&case.name))
    {
        (Err(error), _) => Some(format!("{} fails: {error}", case.name)),
        (_, None) => Some(format!("{} is not recorded", case.name)),
        (Ok(result), Some(expected)) => (digest(&result) != *expected).then(|| format!("{} differs", case.name)),
    };
    let outcomes: Vec<Option<String>> = cases.into_par_iter().map(fault).collect();
    let faults: Vec<&str> = outcomes.iter().flatten().map(String::as_str).collect();
    assert!(
        !outcomes.is_empty() && faults.is_empty(),
        "{} of {}:\n{}",
        faults.len(),
        outcomes.len(),
        faults[..faults.len().min(40)].join("\n")
    );
}

fn replay_forms(opcode: &str, is_chosen: impl Fn(usize, &str) -> bool + Sync) {
    let forms = matrices::forms(opcode);
    let mut names: Vec<String> = forms.iter().map(matrices::name).collect();
    names.sort();
    let chosen = forms.par_iter().enumerate().filter(|(index, form)| is_chosen(*index, &form.mnemonic));
    replay(opcode, None, chosen.map(|(_, form)| matrices::case(form)));
    assert!(recording(opcode).keys().eq(&names), "the table's forms are not those of the recording");
}

#[test]
fn mma() {
    replay_forms("mma", |_, _| true);
}

#[test]
fn wmma() {
    replay_forms("wmma", |_, _| true);
}

#[test]
fn wgmma() {
    replay_forms("wgmma", |_, _| true);
}

#[test]
fn tensor_copies() {
    replay("tensors", None, tensors::cases());
}

#[test]
fn kernels_from_nvcc_and_triton() {
    for seed in [None, Some(1)] {
        replay("compiled", seed, compiled::cases(&folder("kernels")));
    }
}

#[test]
fn our_gemm() {
    let ptx = gemm::build();
    for seed in [None, Some(1)] {
        replay("gemm", seed, gemm::SIZES.map(|size| gemm::case(&ptx, size)));
    }
}
