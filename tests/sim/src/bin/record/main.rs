//! Runs the cases on a GPU, and writes their digests. docs/simulator.md says how to use it.

mod gpu;
mod sanitizer;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use ptx_sim_tests::{Case, Simulator, compiled, digest, gemm, matrices, tensors};
use rayon::prelude::*;

/// The most bytes of differing results that are kept for a family, and for each case.
const MOST_KEPT: [usize; 2] = [7 << 20, 64 << 10];

fn main() -> Result<()> {
    match Vec::from_iter(std::env::args().skip(1)).iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["prepare", kernels] => Ok(fs::write(Path::new(kernels).join("gemm.built"), gemm::build())?),
        ["sanitizer"] => sanitizer::survey(),
        ["mistake", name] => sanitizer::run(name),
        [family, kernels, out] => record(family, kernels, out, 0),
        [family, kernels, out, first] => record(family, kernels, out, first.parse()?),
        _ => bail!("usage: record prepare KERNELS, record FAMILY KERNELS OUT, or record sanitizer"),
    }
}

fn cases(family: &str, kernels: &Path) -> Result<Vec<Case>> {
    Ok(match family {
        "mma" | "wmma" | "wgmma" => matrices::forms(family).par_iter().map(matrices::case).collect(),
        "tensors" => tensors::cases(),
        "compiled" => compiled::cases(kernels),
        "gemm" => fs::read_to_string(kernels.join("gemm.built"))
            .map(|ptx| gemm::SIZES.map(|size| gemm::case(&ptx, size)))?
            .into(),
        _ => bail!("there is no family `{family}`"),
    })
}

/// Appends to `OUT/FAMILY.txt`, and the results that the simulator doesn't give to `OUT/FAMILY.differs`.
fn record(family: &str, kernels: &str, out: &str, first: usize) -> Result<()> {
    let open = |extension| File::options().create(true).append(true).open(format!("{out}/{family}.{extension}"));
    let (mut digests, mut differs, cases) = (open("txt")?, open("differs")?, cases(family, kernels.as_ref())?);
    let driver = gpu::Driver::new()?;
    for (batch, cases) in cases[first..].chunks(64).enumerate() {
        let prepare = |case: &Case| (ptx_tests::assemble(&case.ptx), case.run(&mut Simulator::default()));
        for (index, (case, (assembly, simulated))) in
            cases.iter().zip(cases.par_iter().map(prepare).collect::<Vec<_>>()).enumerate()
        {
            let Ok(assembly) = assembly.inspect_err(|error| println!("{}: {error:.300}", case.name)) else { continue };
            let result = match case.run(&mut gpu::Gpu::new(&driver, &assembly.cubin)) {
                Ok(result) => result,
                Err(error) => {
                    println!("{} fails on the GPU: {error}", case.name);
                    // A fault spoils the process's use of CUDA, so another goes on.
                    let next = (first + 64 * batch + index + 1).to_string();
                    ensure!(
                        Command::new(std::env::current_exe()?).args([family, kernels, out, &next]).status()?.success()
                    );
                    return Ok(());
                }
            };
            writeln!(digests, "{} {}", case.name, digest(&result))?;
            if simulated.ok().as_ref() != Some(&result) && (differs.metadata()?.len() as usize) < MOST_KEPT[0] {
                let kept = &result[..result.len().min(MOST_KEPT[1])];
                writeln!(differs, "{} {}", case.name, kept.len()).and_then(|()| differs.write_all(kept))?;
            }
        }
    }
    Ok(())
}
