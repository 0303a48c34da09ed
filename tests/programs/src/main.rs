//! Builds programs on one machine, and checks them on one with a GPU, which needs no Rust.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use ptx_programs::{Batch, program};

const BATCH: u64 = 50;

/// Compares random Rust programs on a GPU with their native results.
#[derive(Parser)]
enum Command {
    /// Prints the program of a seed.
    Show { seed: u64 },
    /// Builds programs, and writes a file in the folder for each batch of them.
    Build {
        folder: PathBuf,
        /// The first seed.
        #[arg(long, default_value_t = 0)]
        from: u64,
        #[arg(long, default_value_t = 2000)]
        count: u64,
        #[arg(long, default_value = "sm_90")]
        arch: String,
    },
    /// Runs the batches in these files on the GPU.
    Check { files: Vec<PathBuf> },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Show { seed } => print!("{}", program(seed)),
        Command::Build { folder, from, count, arch } => {
            fs::create_dir_all(&folder)?;
            for start in (from..from + count).step_by(BATCH as usize) {
                let batch = Batch::build(start..(start + BATCH).min(from + count), &arch)?;
                fs::write(folder.join(format!("{start}.json")), serde_json::to_vec(&batch)?)?;
                eprintln!("built {:?}", batch.seeds);
            }
        }
        Command::Check { files } => check(&files)?,
    }
    Ok(())
}

fn check(files: &[PathBuf]) -> Result<()> {
    use cust::prelude::*;
    use ptx_programs::{SLOTS, THREADS, inputs};

    let _context = cust::quick_init()?;
    // The programs recurse a little, so the driver can't work out their stacks.
    cust::context::CurrentContext::set_resource_limit(cust::context::ResourceLimit::StackSize, 16 << 10)?;
    let (stream, inputs) = (Stream::new(StreamFlags::DEFAULT, None)?, DeviceBuffer::from_slice(&inputs())?);
    let (mut count, mut differences) = (0, Vec::new());
    for file in files {
        let batch: Batch = serde_json::from_slice(&fs::read(file)?)?;
        let module = Module::from_ptx(&batch.ptx, &[])?;
        count += batch.seeds.clone().count();
        differences.extend(batch.differences(|name| {
            let (kernel, out) = (module.get_function(name)?, DeviceBuffer::from_slice(&[[0_u64; SLOTS]; THREADS])?);
            // SAFETY: each thread has its inputs and its slots.
            unsafe { launch!(kernel<<<1, THREADS as u32, 0, stream>>>(inputs.as_device_ptr(), out.as_device_ptr()))? };
            stream.synchronize()?;
            Ok(out.as_host_vec()?)
        }));
    }
    println!("{} of {count} programs agree", count - differences.len());
    anyhow::ensure!(differences.is_empty(), differences.join("\n"));
    Ok(())
}
