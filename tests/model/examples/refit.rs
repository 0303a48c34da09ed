//! Tries the model on the rows that the GPU test kept of cases that differed, and prints those that still do.
//!
//! `cargo run --package ptx-model-tests --example refit MISMATCHES/video.txt [TEXT]` takes the cases that contain TEXT.

use std::collections::HashMap;
use std::{env, fs, path::Path};

use ptx_model_tests::model::Model;
use ptx_model_tests::recording::{format, parse};
use ptx_model_tests::{Row, forms};

fn main() {
    let file = env::args().nth(1).expect("name a file that the GPU test wrote");
    let filter = env::args().nth(2).unwrap_or_default();
    let family = Path::new(&file).file_stem().and_then(|stem| stem.to_str()).expect("the file is named for its family");
    let cases: HashMap<_, _> = forms::cases(family).into_values().flatten().map(|case| (case.name(), case)).collect();
    let mut differing = 0;
    for section in fs::read_to_string(&file).expect("the file is readable").split("# ").skip(1) {
        let (name, rows) = section.split_once('\n').expect("rows follow a name");
        let Some(case) = cases.get(name).filter(|case| name.contains(&filter) && !case.needs_launch) else { continue };
        let rows = rows.lines().filter_map(|line| line.split_once("->"));
        let (inputs, hardware): (Vec<Row>, Vec<Row>) =
            rows.map(|(inputs, outputs)| (parse(inputs), parse(outputs))).unzip();
        let model = Model::new(case).run(&inputs);
        let rows = inputs.iter().zip(model.chunks(case.outputs.len())).zip(&hardware);
        let wrong: Vec<_> = rows.filter(|((inputs, model), hardware)| !case.agrees(inputs, model, hardware)).collect();
        if !wrong.is_empty() {
            differing += 1;
            println!("{name}: {} of {} rows", wrong.len(), inputs.len());
        }
        for ((inputs, model), hardware) in wrong.into_iter().take(4) {
            println!("    {} -> {}, not {}", format(inputs), format(hardware), format(model));
        }
    }
    println!("{differing} cases differ");
}
