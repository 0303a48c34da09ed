//! The last stage of a build, from the crates' unoptimised bitcode to PTX, with the LLVM of the user's toolchain.
//!
//! rustc knows nothing of what makes a GPU different, and LLVM's back end for it gets some of Rust wrong. So rustc
//! leaves the optimising to this stage, which tells LLVM what it must know beforehand and repairs the rest. Each file
//! here is one such step, and [`finish`] is their order.

mod address_spaces;
mod atomics;
mod choices;
mod constants;
mod convergence;
mod copies;
mod frames;
mod kernels;
mod library_calls;
mod lines;
mod link;
mod math;
mod parameters;
mod pointers;
mod process;
mod products;
mod respell;
mod shared;
mod shifts;
mod signs;
mod stack;
mod statics;
mod tensor_maps;
mod traps;
mod truths;
mod unroll;

use std::collections::BTreeMap;
use std::path::PathBuf;

use ptx_isa::{Target, Version};
use serde::{Deserialize, Serialize};

pub(crate) use self::frames::Frame;
use self::link::Libraries;
pub(crate) use self::process::run;
use crate::cuda_std;
use crate::error::{Error, Result};
use crate::llvm::{self, Machine, Module};
use crate::version::Need;

/// What the stage is asked to do.
#[derive(Hash, Serialize, Deserialize)]
pub(crate) struct Job {
    pub llvm: crate::toolchain::Llvm,
    /// A static library of every crate's bitcode.
    pub archive: PathBuf,
    /// CUDA's mathematical functions, if they are installed.
    pub libdevice: Option<PathBuf>,
    /// The target, or the nearest that LLVM knows.
    pub cpu: String,
    /// The kernels to keep, by name or by path. With none, all are kept.
    pub kernels: Vec<String>,
    pub line_info: bool,
    pub uses_cuda_std: bool,
}

/// What the stage gives back.
#[derive(Serialize, Deserialize)]
pub(crate) struct Outcome {
    /// The module, with the version and target that LLVM gave it.
    pub ptx: String,
    pub needs: Vec<Need>,
    /// For each kernel that keeps a variable on the stack, why it does.
    pub frames: BTreeMap<String, Frame>,
}

fn finish(job: &Job) -> Result<Outcome> {
    let cpu: Target = job.cpu.parse().map_err(Error::new)?;
    llvm::set_options(&["-nvvm-reflect-add=__CUDA_PREC_SQRT=1", unroll::LONG_LOOPS]);
    let optimiser = machine(cpu, &[])?;

    let (module, libraries) = link::crates(job)?;
    kernels::define(&module, &job.kernels)?;
    constants::define(&module)?;
    if job.uses_cuda_std {
        cuda_std::adapt(&module)?;
    }
    math::redirect(&module, job.libdevice.is_some())?;
    libraries.supply(&module)?;
    frames::excuse_libdevice(&module);
    optimise(&module, &optimiser, &libraries)?;
    if job.uses_cuda_std {
        cuda_std::check_supported(&module)?;
    }
    legalise(&module, &optimiser)?;
    kernels::name_entries(&module)?;
    link::check_resolved(&module)?;
    constants::check_size(&module)?;
    tensor_maps::check_places(&module)?;

    let needs = [parameters::needs(&module)?, statics::needs(&module)].concat();
    let frames = frames::blame(&module);
    if job.line_info {
        lines::name_the_callers(&module);
    } else {
        module.strip_source_lines();
    }
    module.verify()?;
    let ptx = respell::avoid_ptxas_faults(&machine(cpu, &needs)?.emit(&module)?);
    Ok(Outcome { ptx, needs, frames })
}

/// Optimises in three rounds. Before the last, calls are inlined and constants known, but no loop is yet reshaped.
fn optimise(module: &Module, machine: &Machine, libraries: &Libraries) -> Result<()> {
    machine.run(module, "globaldce,nvvm-reflect")?;
    convergence::mark(module);
    shared::describe_markers(module);
    // A `for` only becomes a loop of known length if jumps are threaded, which LLVM declines to do for a GPU. So the
    // first round is as for a CPU. Even there, no convergent call is copied.
    Machine::run_for_any(module, "thinlto-pre-link<O2>")?;
    products::inline_callees(module);
    machine.run(module, "thinlto-pre-link<O3>")?;

    shared::define_variables(module)?;
    library_calls::insert(module)?;
    libraries.supply(module)?;
    unroll::mark_loops_over_arrays(module);
    machine.run(module, unroll::SHORT_LOOPS)?;
    machine.run(module, "default<O3>")
}

/// Rewrites what the back end would get wrong, or make slow. The optimiser would undo much of this, so it comes last.
fn legalise(module: &Module, machine: &Machine) -> Result<()> {
    if copies::expand(module)? {
        machine.run(module, "always-inline,function(sroa,instcombine<no-verify-fixpoint>,simplifycfg)")?;
    }
    stack::move_buffers_to_heap(module)?;
    address_spaces::mark_global(module);
    // Statics are moved first, as the back end does, or a choice between one and a variable comes out broken.
    machine.run(module, "generic-to-nvvm,function(infer-address-spaces)")?;
    atomics::lower(module)?;
    signs::keep_nan_bits(module)?;
    choices::choose_bits(module)?;
    shifts::allow_wrap(module);
    shifts::keep_guards(module)?;
    truths::convert_by_choice(module)?;
    traps::make_uniform(module)?;
    machine.run(module, "always-inline,globaldce")
}

/// LLVM uses nothing newer than the version that it is given, so it gets the lowest that will do.
fn machine(cpu: Target, needs: &[Need]) -> Result<Machine> {
    let newer = needs.iter().map(Need::version).filter(|version| *version > cpu.version()).max();
    let features = newer.map(|Version { major, minor }| format!("+ptx{major}{minor}"));
    Machine::new(&cpu.to_string(), &features.unwrap_or_default())
}
