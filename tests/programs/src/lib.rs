//! Random programs of ordinary, defined Rust. Each is built both natively and for the GPU, and must give the same bits.
//!
//! A program is a function of [`INPUTS`] words, which records its variables in [`SLOTS`] words. So a wrong slot leads
//! to the few statements that end in `record(out, slot, …)`.

mod generate;

use std::ops::Range;
use std::process::Command;

use anyhow::{Context, Result, ensure};
pub use generate::{INPUTS, SLOTS, program};
use ptx_tests::Scratch;
use serde::{Deserialize, Serialize};

/// The threads that run each program, in one block.
pub const THREADS: usize = 64;

/// What the programs call.
const PRELUDE: &str = include_str!("prelude.rs");

/// Some programs, built.
#[derive(Serialize, Deserialize)]
pub struct Batch {
    /// The seed of each.
    pub seeds: Range<u64>,
    /// Each is a kernel `p{seed}(inputs, out)`.
    pub ptx: String,
    /// For each, the [`digests`] of its native results.
    expected: Vec<[u64; SLOTS]>,
}

/// The input of each thread. Most words are made of the numbers at which arithmetic changes its behaviour.
pub fn inputs() -> [[u64; INPUTS]; THREADS] {
    let floats = [0.5, 1.0, 118.0, 255.5, 4_294_967_296.0, 1e19, 1e38, 1e-40, 1e-310, f64::INFINITY, f64::NAN];
    let random = &mut fastrand::Rng::with_seed(0);
    let mut word = || {
        let float = floats[random.usize(..floats.len())] * if random.bool() { 1.0 } else { -1.0 };
        match random.u32(..9) {
            0 => random.i64(-2..3).cast_unsigned(),
            1 => (1_u64 << [7, 8, 15, 16, 31, 32, 63][random.usize(..7)]).wrapping_sub(random.u64(..2)),
            2 => float.to_bits(),
            3 => u64::from((float as f32).to_bits()) * 0x1_0000_0001,
            // A NaN of either width, with other bits than the usual one's.
            4 => random.u64(..) | 0x7ff0_0000_7f80_0000,
            5 => random.u64(..) >> random.u32(..64),
            _ => random.u64(..),
        }
    };
    std::array::from_fn(|_| std::array::from_fn(|_| word()))
}

/// For each slot, one word that depends on its value in every thread.
fn digests(results: &[[u64; SLOTS]]) -> [u64; SLOTS] {
    let add = |all: u64, word: u64| (all.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    std::array::from_fn(|slot| results.iter().map(|thread| thread[slot]).fold(0, add))
}

impl Batch {
    /// Builds the programs for `arch`, and runs them natively.
    ///
    /// # Errors
    ///
    /// If either build fails.
    pub fn build(seeds: Range<u64>, arch: &str) -> Result<Self> {
        let programs: String = seeds.clone().map(program).collect();
        let sizes = format!("pub type Inputs = [u64; {INPUTS}];\npub type Out = [u64; {SLOTS}];");
        let common =
            format!("#![allow(warnings, arithmetic_overflow, unconditional_panic)]\n{sizes}\n{PRELUDE}{programs}");
        let kernel = |seed| {
            format!(
                "#[ptx_runtime::kernel] unsafe fn p{seed}(inputs: *const Inputs, out: *mut Out) {{
                    let thread = ptx_runtime::thread::thread_idx_x() as usize;
                    program{seed}::run(&*inputs.add(thread), &mut *out.add(thread));
                }}\n"
            )
        };
        let kernels: String = seeds.clone().map(kernel).collect();
        let scratch = Scratch::new(&format!("programs-{}-{}", seeds.start, seeds.end), &format!("{common}{kernels}"));
        let ptx = scratch.build(arch).run()?.ptx().to_owned();

        let list: String = seeds.clone().map(|seed| format!("program{seed}::run, ")).collect();
        let main = format!(
            "fn main() {{ for run in [{list}] as [fn(&Inputs, &mut Out); _] {{ for inputs in {:?} {{
                let mut out = [0; {SLOTS}];
                run(&inputs, &mut out);
                println!(\"{{out:?}}\");
            }} }} }}",
            inputs()
        );
        scratch.write("native.rs", &format!("{common}{main}"));
        let run = |command: &mut Command| {
            let output = command.current_dir(scratch.path()).output()?;
            ensure!(output.status.success(), "{command:?} fails:\n{}", String::from_utf8_lossy(&output.stderr));
            Ok(output.stdout)
        };
        // Unoptimised, so that it shares as little as can be with the build that it checks.
        run(Command::new("rustc").args(["--edition=2024", "-Cdebug-assertions=off", "-Cstrip=symbols", "native.rs"]))?;
        let printed = run(&mut Command::new(scratch.path().join("native")))?;
        let results: Result<Vec<_>, _> = serde_json::Deserializer::from_slice(&printed).into_iter().collect();
        Ok(Self { seeds, ptx, expected: results?.chunks(THREADS).map(digests).collect() })
    }

    /// Has `run` give each thread's slots for each kernel, and describes the programs that differ or fail.
    pub fn differences(&self, mut run: impl FnMut(&str) -> Result<Vec<[u64; SLOTS]>>) -> Vec<String> {
        let mut compare = |seed: u64, expected: &[u64; SLOTS]| {
            let got = digests(&run(&format!("p{seed}")).with_context(|| format!("program {seed} fails"))?);
            let wrong: Vec<_> = (0..SLOTS).filter(|&slot| got[slot] != expected[slot]).collect();
            ensure!(wrong.is_empty(), "program {seed} differs in the slots {wrong:?}");
            Ok(())
        };
        let outcomes = self.seeds.clone().zip(&self.expected).map(|(seed, expected)| compare(seed, expected));
        outcomes.filter_map(|outcome| Some(format!("{:#}", outcome.err()?))).collect()
    }
}
