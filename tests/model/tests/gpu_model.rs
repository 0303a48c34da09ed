//! Compares the model with the GPU, for each family.
//!
//! If `RECORDINGS` names a folder, each test writes its family's recording there. If `MISMATCHES` does, it writes rows
//! of the cases that differ, which the `refit` example tries again without a GPU.

use std::collections::BTreeMap;
use std::{env, fs, path::Path};

use cust::context::CurrentContext;
use cust::device::DeviceAttribute::{ComputeCapabilityMajor, ComputeCapabilityMinor};
use cust::prelude::*;
use ptx_isa::Target;
use ptx_model_tests::inputs::Inputs;
use ptx_model_tests::model::Model;
use ptx_model_tests::{BLOCK, Case, Row, THREADS, each_family, forms, kernel, recording};
use rayon::prelude::*;

/// The most cases that go through ptxas together.
const BATCH: usize = 32;
/// Of a case that differs, this many of the first rows are kept, and as many of the wrong ones.
const KEPT: usize = 96;

macro_rules! tests {
    ($($family:ident)*) => {$(
        #[test]
        #[ignore = "needs a GPU; `make gpu-test` runs it"]
        fn $family() {
            hold_to_hardware(stringify!($family).trim_start_matches("r#"));
        }
    )*};
}
each_family!(tests);

struct Outcome {
    rows: usize,
    recorded: Vec<u128>,
    mismatch: Option<Mismatch>,
}

struct Mismatch {
    sample: String,
    kept: String,
}

fn hold_to_hardware(family: &str) {
    cust::init(CudaFlags::empty()).expect("there is no usable GPU");
    let device = Device::get_device(0).unwrap();
    let context = Context::new(device).unwrap();
    let [major, minor] =
        [ComputeCapabilityMajor, ComputeCapabilityMinor].map(|part| device.get_attribute(part).unwrap());
    let target: Target = format!("sm_{major}{minor}").parse().unwrap();

    let mut forms = forms::tried(family);
    forms.values_mut().for_each(|forms| forms.retain(|form| form.targets.contains(target)));
    let mut cases: Vec<(&str, Case)> = Vec::new();
    let mut compared_forms = 0;
    for (mnemonic, forms) in &forms {
        for of_form in forms.iter().map(Case::all) {
            compared_forms += usize::from(!of_form.is_empty());
            cases.extend(of_form.into_iter().map(|case| (mnemonic.as_str(), case)));
        }
    }

    // Cases with the same inputs share one set of rows.
    let mut alike: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    (0..cases.len()).for_each(|index| alike.entry(Inputs::signature(&cases[index].1)).or_default().push(index));
    let batch_size = BATCH.min(cases.len().div_ceil(4 * rayon::current_num_threads()));
    let batches: Vec<&[usize]> = alike.values().flat_map(|indices| indices.chunks(batch_size)).collect();
    let outcomes: BTreeMap<usize, Outcome> = (batches.into_par_iter().with_max_len(1))
        .flat_map_iter(|batch| {
            CurrentContext::set_current(&context).unwrap();
            let members: Vec<&Case> = batch.iter().map(|&index| &cases[index].1).collect();
            batch.iter().copied().zip(run_batch(&members, target))
        })
        .collect();
    let results: Vec<_> =
        cases.iter().zip(outcomes.values()).map(|((key, case), outcome)| (*key, case, outcome)).collect();

    save(
        "RECORDINGS",
        family,
        results.chunk_by(|a, b| a.0 == b.0).map(|cases| {
            let summary = recording::summarise(cases.iter().map(|&(_, case, outcome)| (case, &outcome.recorded[..])));
            format!("{} {}\n", cases[0].0, recording::format(&summary))
        }),
    );
    let wrong: Vec<_> =
        results.iter().filter_map(|(_, case, outcome)| Some((case, outcome.mismatch.as_ref()?))).collect();
    save("MISMATCHES", family, wrong.iter().map(|(_, mismatch)| mismatch.kept.clone()));

    let rows: usize = outcomes.values().map(|outcome| outcome.rows).sum();
    println!("{family} on {}: {compared_forms} forms, {} cases, {rows} rows", device.name().unwrap(), cases.len());
    for alike in wrong.chunk_by(|a, b| a.0.mnemonic.split('.').next() == b.0.mnemonic.split('.').next()) {
        println!("  {} cases differ, such as", alike.len());
        alike.iter().step_by(alike.len().div_ceil(2)).for_each(|(_, mismatch)| println!("    {}", mismatch.sample));
    }
    assert!(rows > 0 && wrong.is_empty(), "{} cases differ from the hardware", wrong.len());
}

fn save(variable: &str, family: &str, lines: impl Iterator<Item = String>) {
    if let Some(folder) = env::var_os(variable) {
        fs::create_dir_all(&folder).unwrap();
        fs::write(Path::new(&folder).join(format!("{family}.txt")), lines.collect::<String>()).unwrap();
    }
}

/// Runs cases that have the same inputs.
fn run_batch(cases: &[&Case], target: Target) -> Vec<Outcome> {
    let assembly = ptx_tests::assemble(&kernel::module(cases.iter().copied(), target));
    let module = Module::from_cubin(assembly.unwrap_or_else(|error| panic!("{error}")).cubin, &[]).unwrap();
    let stream = Stream::new(StreamFlags::DEFAULT, None).unwrap();
    let inputs = Inputs::new(cases[0]);
    let rows = inputs.rows(inputs.count());
    let packed = kernel::pack(&cases[0].inputs, &rows);
    let mut on_device = DeviceBuffer::from_slice(&packed).unwrap();
    let largest = cases.iter().map(|case| kernel::buffer_size(&case.outputs, rows.len())).max().unwrap();
    let results = DeviceBuffer::from_slice(&vec![0_u8; largest]).unwrap();

    let run_case = |(index, case): (usize, &&Case)| {
        let function = module.get_function(format!("case{index}")).unwrap();
        // Runs the first rows as a launch of their own.
        let on_gpu = |count: usize, inputs: &DeviceBuffer<u8>| {
            let (blocks, block) = ((count / THREADS) as u32, <(u32, u32, u32)>::from(BLOCK));
            // SAFETY: both buffers hold `count` rows.
            let launched = unsafe {
                launch!(function<<<blocks, block, 0, stream>>>(inputs.as_device_ptr(), results.as_device_ptr()))
            };
            let bytes =
                launched.and_then(|()| results.index(..kernel::buffer_size(&case.outputs, count)).as_host_vec());
            kernel::unpack(&case.outputs, &bytes.unwrap_or_else(|error| panic!("`{}`: {error}", case.name())))
        };
        let hardware = on_gpu(rows.len(), &on_device);
        if case.writes_memory() {
            on_device.copy_from(&packed).unwrap();
        }
        let count = recording::rows(case);
        let recorded = if case.needs_launch {
            // The results may depend on the size of the grid.
            on_gpu(count, &DeviceBuffer::from_slice(&kernel::pack(&case.inputs, &rows[..count])).unwrap())
        } else {
            hardware[..count * case.outputs.len()].to_vec()
        };
        Outcome { rows: rows.len(), recorded, mismatch: mismatch(case, &rows, &hardware) }
    };
    cases.iter().enumerate().map(run_case).collect()
}

fn mismatch(case: &Case, rows: &[Row], hardware: &[u128]) -> Option<Mismatch> {
    let (model, width) = (Model::new(case).run(rows), case.outputs.len());
    let both = |row: usize| [&model, hardware].map(|outputs| &outputs[row * width..][..width]);
    let wrong: Vec<usize> =
        (0..rows.len()).filter(|&row| !case.agrees(&rows[row], both(row)[0], both(row)[1])).collect();
    let first = *wrong.first()?;
    let [inputs, model, gpu] = [&rows[first][..], both(first)[0], both(first)[1]].map(recording::format);
    let sample = format!("{}: {} rows, as {inputs} -> {gpu}, not {model}", case.name(), wrong.len());
    let kept = (0..KEPT).chain(wrong.iter().copied().step_by(wrong.len().div_ceil(KEPT)));
    let kept = kept.map(|row| format!("{} -> {}\n", recording::format(&rows[row]), recording::format(both(row)[1])));
    Some(Mismatch { sample, kept: format!("# {}\n{}", case.name(), kept.collect::<String>()) })
}
