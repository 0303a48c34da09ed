//! Holds the model to the hardware's recorded results.

use std::collections::{BTreeMap, HashMap};
use std::fs;

use ptx_model_tests::inputs::Inputs;
use ptx_model_tests::model::Model;
use ptx_model_tests::{Case, Row, each_family, forms, recording};

macro_rules! tests {
    ($($family:ident)*) => { $(#[test] fn $family() { replay(stringify!($family).trim_start_matches("r#")); })* };
}
each_family!(tests);

fn replay(family: &str) {
    let text = fs::read_to_string(format!("{}/recordings/{family}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut recorded: BTreeMap<&str, &str> = text.lines().filter_map(|line| line.split_once(' ')).collect();
    let mut known_rows: HashMap<(String, usize), Vec<Row>> = HashMap::new();
    let mut faults = Vec::new();
    for (mnemonic, cases) in forms::cases(family) {
        let key = |case: &Case| (Inputs::signature(case), recording::rows(case));
        let run = |case: &Case| {
            let rows = known_rows.entry(key(case)).or_insert_with(|| Inputs::new(case).rows(recording::rows(case)));
            Model::new(case).run(rows)
        };
        let outputs: Vec<Vec<u128>> = cases.iter().map(run).collect();
        let model = recording::summarise(cases.iter().zip(outputs.iter().map(Vec::as_slice)));
        let is_near = |hardware: Vec<u128>| {
            let mut rows = known_rows[&key(&cases[0])].iter().enumerate();
            rows.all(|(row, inputs)| cases[0].agrees(inputs, &model[row..=row], &hardware[row..=row]))
        };
        match recorded.remove(mnemonic.as_str()).map(recording::parse) {
            None => faults.push(format!("`{mnemonic}` is not recorded")),
            Some(hardware) if hardware == model => {}
            Some(hardware) if !cases[0].is_exact() && is_near(hardware.clone()) => {}
            Some(_) => faults.push(format!("`{mnemonic}` differs from the hardware")),
        }
    }
    faults.extend(recorded.keys().map(|mnemonic| format!("`{mnemonic}` is recorded, but is not in the table")));
    let some = &faults[..faults.len().min(20)];
    assert!(faults.is_empty(), "{} faults (CONTRIBUTING.md says how to record), such as {some:#?}", faults.len());
}
