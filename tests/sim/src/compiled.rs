//! Kernels that nvcc and Triton have compiled. `kernels/build.sh` makes their PTX.
//!
//! Each takes a buffer of inputs and one for its output. Its launch is stated in its module, on a line of the form
//! `// case: KERNEL BLOCKS THREADS SHARED_BYTES INPUT_TYPE OUTPUT_BYTES`.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use ptx_sim::Geometry;

use crate::samples::{Spread, fill, remembered};
use crate::{Argument, Case};

/// The cases of each module in `folder`.
pub fn cases(folder: &Path) -> Vec<Case> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let mut cases = Vec::new();
    for path in paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == "ptx")) {
        let (module, ptx) = (path.file_stem().unwrap().display().to_string(), fs::read_to_string(path).unwrap().into());
        cases.extend(in_module(&module, &ptx));
    }
    cases
}

fn in_module(module: &str, ptx: &Arc<str>) -> Vec<Case> {
    let case = |line: &str| {
        let [kernel, blocks, threads, shared, ty, output] = Vec::from_iter(line.split(' '))[..] else {
            panic!("`{line}` is no case")
        };
        let [blocks, threads, shared, output] =
            [blocks, threads, shared, output].map(|number| number.parse::<u32>().unwrap());
        let input = remembered(format!("input {ty}"), |random| fill(random, ty, Spread::Ordinary, 1 << 18));
        // Triton adds parameters for scratch memory.
        let scratch = Argument::Input(vec![0; 1 << 14].into());
        Case {
            name: format!("{module}/{kernel}"),
            ptx: Arc::clone(ptx),
            kernel: kernel.into(),
            geometry: Geometry { dynamic_shared: shared as usize, ..Geometry::new([blocks, 1, 1], [threads, 1, 1]) },
            arguments: vec![Argument::Input(input), Argument::zeros(output as usize), scratch.clone(), scratch],
        }
    };
    ptx.lines().filter_map(|line| line.strip_prefix("// case: ")).map(case).collect()
}
